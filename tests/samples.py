"""Seeded, made-up inputs."""

import random

WORDS = [
    *("the", "a", "old", "harbour", "pilot", "waited", "near", "we", "can't", "don't", "it's"),
    *("guide", "ships", "through", "fog", "and", "but", "Monday", "Oslo", "never", "said", "that"),
    *("12", "3.5", ",", ",", "(", ")", "well-known", "who", "quickly"),
]
AWKWARD = [
    *" \t\n\r\x0b\x0c\x1c\x85\xa0\u2003\u2028\u2029\u3000\x00\x1b\x7f",
    *"\u200b\u200d\u200e\u2060\ufeff\ufe0f\xad\u0301\u0338\u0600\U000e0061\U0001f3fd",
    *"#_|\\=.!?'\"’—…-/@:%<>&İßẞﬁǅ\u212b\u0958\U0001d160中。ไก่한\u1112\u1161",
    *("\r\n", "\n\n", "\r\n\r\n", "e\u0301", "👩🏽‍🔬", "🇳🇴", "n't", "'s", "cannot", "gonna"),
    *("http://a.example/x_(y)", "www.", "jo@example.org", "a.txt", "SpaceAfter=No", "# text = "),
    *(f" {word} " for word in WORDS),
]


def prose(seed, sentences):
    pick = random.Random(seed)
    return " ".join(
        " ".join(["The", *pick.choices(WORDS, k=pick.randint(2, 25)), "waited"])
        + pick.choice(".?.")
        for _ in range(sentences)
    )


def awkward_text(seed):
    pick = random.Random(seed)
    return "".join(pick.choices(AWKWARD, k=pick.randint(1, 30)))


def toy_treebank(seed, sentences):
    """A language with both kinds of multi-word token, and a word that has a space in it."""
    pick = random.Random(seed)
    blocks = []
    for _ in range(sentences):
        subject, place = pick.choices(["hund", "fisch", "berg", "tisch", "new york"], k=2)
        verb = pick.choice(["sing", "lach", "spiel", "wohn"])
        rows = [
            "1\tDie\tder\tDET\tART\tDefinite=Def\t2\tdet\t_\t_",
            f"2\t{subject}e\t{subject}\tNOUN\tNN\tNumber=Plur\t3\tnsubj\t_\t_",
        ]
        verb_row = f"3\t{verb}en\t{verb}\tVERB\tVV\t_\t0\troot\t_\t_"
        if pick.random() < 0.5:
            rows += [
                verb_row,
                "4-5\tim\t_\t_\t_\t_\t_\t_\t_\t_",
                "4\tin\tin\tADP\tAPPR\t_\t6\tcase\t_\t_",
                "5\tdem\tder\tDET\tART\tDefinite=Def\t6\tdet\t_\t_",
                f"6\t{place}\t{place}\tNOUN\tNN\tNumber=Sing\t3\tobl\t_\tSpaceAfter=No",
                "7\t.\t.\tPUNCT\t$.\t_\t3\tpunct\t_\t_",
            ]
        else:
            rows += [
                f"3-4\t{verb}ens\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No",
                verb_row,
                "4\ts\tes\tPRON\tPPER\t_\t3\tobj\t_\t_",
                "5\t.\t.\tPUNCT\t$.\t_\t3\tpunct\t_\t_",
            ]
        blocks.append("\n".join(rows) + "\n\n")
    return "".join(blocks)


def bare(*forms):
    return "".join(f"{n}\t{form}" + "\t_" * 8 + "\n" for n, form in enumerate(forms, 1)) + "\n"


ANNOTATED = (
    "# newdoc id = first\n# odd comment\n# odd comment\n# sent_id = s1\n# text = We don't, Al too\n"
    "1\tWe\twe\tNOUN\tX\tOdd=Yes\t2\tdep\t2:dep\tFlag|A=b=c\n"
    "2-3\tdon't\t_\t_\t_\tTypo=Yes\t_\t_\t_\tSpaceAfter=No\n"
    "2\tdo\tdo\tVERB\t_\t_\t0\troot\t0:root\t_\n"
    "3\tn't\t_\t_\t_\t_\t2\tdep\t2:dep\t_\n"
    "4\t,\t_\t_\t_\t_\t_\t_\t2:dep\ttwo  spaces\n"
    "5\tAl\t_\t_\t_\t_\t2\tconj\t5.1:nsubj\t_\n"
    "5.1\tdo\tdo\tVERB\t_\t_\t_\t_\t2:conj\t_\n"
    "5.2\tnot\tnot\tPART\t_\t_\t_\t_\t5.1:dep\t_\n"
    "6\ttoo\t_\t_\t_\t_\t5\torphan\t5.1:dep\t_\n\n"
    "# newdoc id = second\n"
    "0.1\tit\t_\t_\t_\t_\t_\t_\t1:dep\t_\n" + bare("_", "#")
)
