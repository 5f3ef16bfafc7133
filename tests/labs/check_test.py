"""The labs' checker must notice a wrong figure."""

import unittest

from check import OUTPUT, Printed, unsupported_figures

KEY = "Output, within 5%:\n\n```text\nfp32  100\nfp64  50\n```\n"


def problems(output: str, key: str = KEY) -> list[str]:
    printed = Printed(output)
    OUTPUT.sub(printed.updated, key)
    return printed.problems


class Checker(unittest.TestCase):
    def test_a_figure_may_move_only_within_its_tolerance(self) -> None:
        self.assertEqual(problems("title\nfp32 104\nother\nfp64 50"), [])
        self.assertEqual(len(problems("fp32 106\nfp64 50")), 1)
        self.assertEqual(len(problems("fp32 101\nfp64 50", KEY.replace("within 5%", "exactly"))), 1)

    def test_words_and_order_must_be_the_same(self) -> None:
        self.assertEqual(len(problems("fp33 100\nfp64 50")), 1)
        self.assertEqual(len(problems("fp64 50\nfp32 100")), 1)

    def test_bold_figures_must_be_in_the_output(self) -> None:
        self.assertEqual(list(unsupported_figures(KEY + "About **98**.")), [])
        self.assertEqual(len(list(unsupported_figures(KEY + "About **32**."))), 1)


if __name__ == "__main__":
    unittest.main()
