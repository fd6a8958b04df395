import pytest

from cs_control.errors import InputError
from cs_control.storage.tracks import read_path, read_tracks, read_trips

EXPECTED = [("2", [0, 0.5], [[1.5, -2], [2.25, 3]]), ("10", [1], [[4, 5]])]


@pytest.mark.parametrize(
    "text",
    [
        "t,id,x,y\n0,2,1.5,-2\n0.5,2,2.25,3\n1,10,4,5\n",
        "\ufeffT;ID;X;Y\r\n0;2;1,5;-2\r\n0,5;2;2,25;3\r\n;;;\r\n1;10;4;5",
        "My run, Monday\n\ny (m)\tx_m\tTrack ID\ttime [s]\tnote\n5\t4\t10\t1\n3\t2.25\t2\t0.5\ta, b\n-2\t1.5\t2\t0\t\n",
        "# t  id  x  y\n  0   2 1.5 -2\n# a pause\n0.5 2.0 2.25 3\n1 10 4 5 \n",
        '"t", "id", "x", "y",\n0,2,"1,5",-2,\nt,id,x,y\n"0,5",2,"2,25",3,\n1,10,4,5,\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert [(t.id, t.times.tolist(), t.points.tolist()) for t in read_tracks(tmp_path / "t.csv")] == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header line"),
        (b"0,1,2,3\n", "no header line"),
        (b"t,id,x_mm,y_mm\n0,1,2,3\n", "metres"),
        (b"t,id,x,y\n", "no rows"),
        (b"t,id,x,y\n0,1,2,3\n1,1,nan,3\n", "line 3: x is 'nan'"),
        (b"t,id,x,y\n0,1,2,5,3,5\n", "line 2: 6 cells"),
        (b"t,id,x,y\n#REF!,1,2,3\n0,1,2,3\n", "line 2: t is '#REF!'"),
        (b"t,id,x,y\n0,1,2\n", "line 2: 3 cells"),
        (b"t;id;x;y\n0;1;1,234;3\n1;1;2.5;3\n", "one decimal mark"),
        (b"t,id,x,x,y\n0,1,2,3,4\n", "more than one 'x'"),
        (b"t,who,x,y\n0,a,1,1\n0,b,2,2\n", "tells tracks apart"),
        ("t,id,x,y\n0,1,2,3\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_tracks(tmp_path / "t.csv")


def test_a_public_table(data):
    assert len(read_tracks(data / "edinburgh/forum_01jul.csv")) == 1262


def test_a_path_is_in_the_tables_order_unless_it_has_times(tmp_path):
    file = tmp_path / "path.csv"
    for text in ("# x_m, y_m, width\n3, 1, 9\n0, 2, 9\n", "Y;X;Time\n2;0;1,5\n1;3;0,5\n"):
        file.write_text(text)
        assert read_path(file).tolist() == [[3, 1], [0, 2]]
    file.write_text("t,id,x,y\n0,a,3,1\n0,b,0,2\n")
    with pytest.raises(InputError, match="2 tracks"):
        read_path(file)


def test_frames_need_a_rate(tmp_path):
    file = tmp_path / "t.txt"
    file.write_text("Frame id x y\n0 2 1.5 -2\n5 2 2.25 3\n10 10 4 5\n")
    assert [(t.id, t.times.tolist(), t.points.tolist()) for t in read_tracks(file, rate=10)] == EXPECTED
    for rate, message in ((None, "give --rate"), (0, "positive")):
        with pytest.raises(InputError, match=message):
            read_tracks(file, rate=rate)
    file.write_text("frame;x;y\n999;0;0\n1,001;1;1\n")
    with pytest.raises(InputError, match="line 3: frame is '1,001', not a whole number"):
        read_tracks(file, rate=10)


def test_trips_use_what_is_usable_and_count_the_rest(tmp_path):
    rows = [f"{k / 2},{min(k, 20) / 2 + max(k - 40, 0) / 2},0" for k in range(61)]
    rows += ["2,2.01,0", "3.1,NaN,0", "3.2,,"]
    (tmp_path / "t.csv").write_text("\n".join(["t,x,y", *rows]))
    found = read_trips(tmp_path / "t.csv")
    assert [trip.points[[0, -1], 0].tolist() for trip in found.tracks] == [[0, 10], [10, 20]]
    standing = 61 - sum(len(trip.times) for trip in found.tracks)
    assert standing > 15 and found.note.endswith(
        f"2 trips from 64 points; points dropped: 2 not finite, 1 with repeated stamps, {standing} standing still"
    )
