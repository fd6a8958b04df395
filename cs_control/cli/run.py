from cs_control.cli.arguments import Out, Parameters, Scenario
from cs_control.errors import TaskError


def run(scenario: Scenario, out: Out, parameters: Parameters = None) -> None:
    """Drive one seeded episode, with no ROS and as fast as it goes, and write its trajectory and report."""
    from cs_control.scenarios.config import configure, parse_arguments

    settings = configure(scenario, parse_arguments(parameters or []))

    from cs_control.scenarios.episode import run_episode
    from cs_control.scenarios.report import SUMMARY, write_report
    from cs_control.storage.results import check_output

    check_output(out, SUMMARY, "solve_ms_p99")
    episode = run_episode(settings)
    write_report(episode, out)
    if not episode.success:
        raise TaskError(f"{episode.outcome}; see {out / 'report.png'}")
    print(f"reached the goal in {episode.summary()['time_s']:.1f} s with no contact; see {out / 'report.png'}")
