"""Files of deals, clean and as people and spreadsheets write them."""

import pytest

from ft_gym import InputError
from ft_gym.formats.deal_files import is_deal_number, load_deals
from tests.tables import SAVED_AS


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize(
    "text",
    [
        "7\n8\n20001\n",
        "deal\n7\n\n8\n20001",
        "#7\n#8\n#20001",
        "7\n# 9\n8\n#not 10\n20001",
        "player,deal\nMax,7\nSum,8\nTotal Recall,20001",
        "tag,deal\n#hard,7\n#remark\neasy,8\n#1,20001",
        "Deals\nagent,deal\nppo,7\nppo,8\nppo,20001",
        "# 3 hard deals\n7  # the first\n8\n# and\n20001",
        "Hard deals\n\nDeal 7\nDeal #8\ngame 20001",
        '"deal",\n"7",\n8.0,\n,\n\'20001,',
        "agent;deal;won\nppo;7;0\nppo;8;1\ndqn;20001;0",
        "7-8\n20001",
        "```csv\ndeal,won\n7,1\n8,0\n20001,0\n```",
        "#ms7\nGame #ms8\nMS20001",
        "game,deal,won\n1,7,yes\n2,8,no\n3,20001,no",
        "Game,Deal No.\n1,7\n2,8\n3,20001",
        "won\tgame\n1\t7\n\t8\n0\t20001",
        ",deal\n0,7\n1,8\n2,20001",
        "#,deal\n1,7\n2,8\n3,20001",
        "note,deal\n5;6|9,7\n# not,9\n,8\n#N/A,20001",
        "sep=;\ndeal;note\n7;1,5 hours\n8;\n20001",
        'Results of 2026\ndeal,note\n7,"hard\n9,try again"\n"8" , "a ""b"""\n20001,so, so',
    ],
)
def test_a_file_of_deals_reads_like_a_clean_one(write, capsys, text, saved):
    assert load_deals(str(write(SAVED_AS[saved](text)))) == [7, 8, 20_001]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "line", ["1,250", "1.250", "1 250", "1.2E+15", "12x", "seven", "0", "-3", "#N/A"]
)
def test_a_doubtful_line_of_deals_is_never_guessed(write, line):
    with pytest.raises(InputError, match="line 2"):
        load_deals(write(f"7\n{line}\n"))


@pytest.mark.parametrize(
    ("text", "deals"),
    [
        ("player,deal\nMax,1\nAnn,2\nJo,3", [1, 2, 3]),
        ("player,deal\nMax,100\nAnn,200\nJo,300", [100, 200, 300]),
        ("player,deal\nMax,2\nAnn,3\nJo,5\nAl,7", [2, 3, 5, 7]),
        ("player,deal\nMax,5\nAnn,7\nJo,12-12", [5, 7, 12]),
        ("2\n3\n5", [2, 3, 5]),
        ("10\n30\n20", [10, 30, 20]),
    ],
)
def test_deals_that_add_up_by_chance_are_played(write, text, deals):
    assert load_deals(write(text)) == deals


def test_duplicates_count_once_and_are_reported(write, capsys):
    for deals in ("3,1-4", write("3\n1\n2\n3\n4")):
        assert load_deals(deals) == [3, 1, 2, 4]
        printed = capsys.readouterr()
        assert "1 duplicate deal left out, starting with 3" in printed.err and not printed.out


def test_a_sets_name_beats_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("test", "mine"):
        (tmp_path / name).write_text("5\n")
    assert len(load_deals("test")) == 2000
    assert load_deals("./test") == load_deals("mine") == [5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Deal 5 (hard)\nDeal 6", r"line 1: 'Deal 5 \(hard\)' is not a deal"),
        ("#5 hard\n#6", "line 1: '#5 hard' is not a deal"),
        ("deal\nn/a\n7", "line 2: 'n/a' is not a deal"),
        ("ms32000", "line 1: PySolFC's ms32000 is another shuffle"),
        ("set,deal\na,7\nb,8\nTotal,15", "line 4: the row 'Total,15' looks like a total"),
        ("set,deal\na,7\nb,9\nAverage:,8", "line 4: .* looks like a total"),
        ("deal,set\n7,a\n8,b\n15,TOTAL", "line 4: .* looks like a total"),
        (
            "Name;Deal\na;17\nb;40\nc;90\nSumme;147",
            "line 5: the row 'Summe;147' looks like a total",
        ),
        ("名前,deal\n合計,450\na,170\nb,280", "line 2: .* looks like a total"),
        ("set,deal\na,70\na,80\nSomme a,150\nb,9", "line 4: .* looks like a total"),
        ("set,deal\na,70\na,80\nb,95\nAnzahl,3", "line 5: .* looks like a total"),
        ("17\n250\n900\n1167", "line 4: .* write it as 1167-1167"),
        ("5\n#7\n9", "line 2: '#7' beside '5' could be a deal or a comment"),
        ("deal,won\n5,1\n#7,0", "line 3: '#7' beside '5' could be a deal or a comment"),
        ("deal,won\n1,250,yes", "line 2: .* more cells than the header"),
        ("deal,\n1,250", "line 2: .* more cells than the header"),
        ("won,deal\nyes,7\nno", "line 3: '' is not a deal"),
        ("won,deal\nyes,7\nno,#N/A", "line 3: '#N/A' is not a deal"),
        ("game,seed\n1,7", "line 1: 'game' and 'seed' could both hold the deals"),
        ("game,pysol deal\n1,7", "could both hold the deals"),
        ("deal,deal\n1,7", "could both hold the deals"),
        ('deal,note\n7,"hard\n8,easy\n', "a quote may be left open"),
        ('deal,note\n7,"hard\n8,"easy\n9,so', "a quote may be left open"),
        ("ppo,7\ndqn,8", "holds no deal numbers"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        load_deals(write(text))


def test_a_title_with_a_number_in_it_is_reported(write, capsys):
    notes = []
    assert load_deals(write("The hard one: 5\n6\n"), notes.append) == [6]
    assert len(notes) == 1 and "line 1, 'The hard one: 5', was taken as a title" in notes[0]
    assert capsys.readouterr().err == ""


def test_a_deal_number_is_told_from_a_path():
    assert all(map(is_deal_number, ["24", "#24", "#ms24", "0"]))
    assert not any(map(is_deal_number, ["ms", "24.txt", "1-5", "-"]))
