import shutil
import subprocess

import pytest
from toy import write


def compile_latex(table, folder):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    write(folder / "table.tex", [r"\documentclass{article}\begin{document}", table, r"\end{document}"])
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "table.tex"], cwd=folder, check=True)
