"""What `identify` prints and draws."""

import math
from pathlib import Path

from cs_control.identification.findings import Findings
from cs_control.identification.fitting import Estimate
from cs_control.scenarios import pictures

_NOMINAL, _FITTED = pictures.PEOPLE, pictures.ROUTE


def summary_lines(findings: Findings) -> list[str]:
    if findings.flaw:
        return []
    lines = [_describe(one) for one in findings.estimates if one.determined]
    if unknown := [one.parameter.name for one in findings.estimates if not one.determined]:
        lines.append(f"not determined by the recording, so left at nominal values: {', '.join(unknown)}")
    ahead, before, after = findings.ahead[-1], 1e3 * findings.before[-1], 1e3 * findings.after[-1]
    lines.append(f"held-out position error {ahead:.2g} s ahead: {before:.1f} mm before, {after:.1f} mm after")
    return [*lines, *findings.notes]


def save_picture(path: Path, findings: Findings, robot: str) -> None:
    figure = pictures.new_figure(12, 9)
    grid = figure.add_gridspec(len(findings.traces) + 1, 2, height_ratios=[*[1] * len(findings.traces), 1.3])
    for row, trace in enumerate(findings.traces):
        axes = figure.add_subplot(grid[row, :])
        axes.axvspan(trace.held_out_from, trace.times[-1], color="#eeeeee", label="held out")
        axes.plot(trace.times, trace.measured, ".", color=pictures.DRIVEN, markersize=3, label="recorded", zorder=3)
        axes.plot(trace.times, trace.before, color=_NOMINAL, label="nominal model")
        axes.plot(trace.times, trace.after, color=_FITTED, label="fitted model")
        axes.set_xlabel("time, s")
        axes.set_ylabel(trace.label, parse_math=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    errors, table = figure.add_subplot(grid[-1, 0]), figure.add_subplot(grid[-1, 1])
    errors.plot(findings.ahead, 1e3 * findings.before, color=_NOMINAL)
    errors.plot(findings.ahead, 1e3 * findings.after, color=_FITTED)
    errors.set(xlabel="predicted ahead, s", ylabel="held-out position error, mm", ylim=(0, None))
    text = "\n".join(map(_describe, findings.estimates))
    table.text(0, 1, text, va="top", fontsize=9, linespacing=1.6, parse_math=False)
    table.set_axis_off()
    figure.suptitle(f"{robot}: the fitted model against the recording")
    pictures.save_figure(path, figure)


def _describe(estimate: Estimate) -> str:
    name, unit, nominal = estimate.parameter[:3]
    if not estimate.determined:
        return f"{name}: not determined; stays {nominal:g} {unit}"
    digits = min(max(1 - math.floor(math.log10(estimate.margin)), 0), 4)
    value, low, high = (f"{round(number, digits) + 0.0:.{digits}f}" for number in (estimate.value, *estimate.interval))
    return f"{name}: {value} {unit} (95%: {low} to {high}; nominal {nominal:g})"
