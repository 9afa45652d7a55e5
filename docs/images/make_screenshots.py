"""Remakes the screenshots of the HTML report from the model-written sample in examples/.

python docs/images/make_screenshots.py

Needs `chromium` on PATH, and downloads the model on first use.
"""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from robuststance.cli.main import main as robuststance

IMAGES = Path(__file__).resolve().parent
MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def main() -> None:
    with TemporaryDirectory() as folder, chdir(folder):  # The page shows the paths as given.
        shutil.copytree(IMAGES.parent.parent / "examples", "examples")
        command = ["attack", MODEL, "examples/reviews.csv", "--out", "run", "--html", "report.html"]
        robuststance(command, standalone_mode=False)
        html = Path("report.html").read_text(encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1120, "height": 900}, device_scale_factor=1.5)
        page.set_content(html)
        bottom = page.evaluate("document.querySelector('#verdict').getBoundingClientRect().bottom")
        top = {"x": 0, "y": 0, "width": 1120, "height": bottom + 14}
        page.screenshot(path=IMAGES / "report.png", full_page=True, clip=top)

        page.emulate_media(color_scheme="dark")
        page.select_option("select[name=outcome]", "broken")
        start = page.evaluate("document.querySelector('#examples').offsetTop")
        examples = {"x": 0, "y": start - 14, "width": 1120, "height": 560}
        page.screenshot(path=IMAGES / "report-examples.png", full_page=True, clip=examples)
        browser.close()


if __name__ == "__main__":
    main()
