import re

from benchmarks import paper


def test_one_command_gives_the_papers_tables_and_figures(tmp_path, capsys):
    paper.main([str(tmp_path), "--repeats", "3"])
    printed = capsys.readouterr().out
    recalls = re.findall(r"Ionosphere \| recall \| \w+ \|.*?\|.*?\| (\S+) \(", printed)
    assert len(recalls) == 2
    assert min(map(float, recalls)) > 0.7  # In the top 30%; the paper has 0.96 and 0.92.
    for name in ("figure1.html", "figure2.html"):
        page = (tmp_path / name).read_text(encoding="utf-8")
        assert page.count('class="plotly-graph-div"') == 4
        assert not re.search(r"<script[^>]* src=", page)
