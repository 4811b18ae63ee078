"""Times `meshkiln synth` on the examples of Merrell's model-synthesis, beside his program and fast-wfc if given.

Each program runs a job file as a whole process, so times include reading the example and writing the results.
They are CPU times, in milliseconds for each output that was written.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

# A job's title, its element, and how many outputs a peer makes of it.
JOBS = [
    ("Flowers 48²", 'overlapping name="Flowers" N="3" symmetry="2" ground="-4" periodic="True"', 20),
    ("Knot 48²", 'overlapping name="Knot" N="3" periodic="True"', 20),
    ("Cat 80²", 'overlapping name="Cat" N="3" symmetry="2" periodic="True" width="80" height="80"', 6),
    ("Skyline2 48²", 'overlapping name="Skyline2" N="3" symmetry="2" ground="-1" periodic="True"', 6),
    ("Rooms.png 200²", 'overlapping name="Rooms" N="3" periodic="True" width="200" height="200"', 2),
    ("Circuit 34²", 'simpletiled name="Circuit" subset="Turnless" width="34" height="34" periodic="True"', 20),
    ("Castle tiles 100²", 'simpletiled name="Castle" width="100" height="100"', 4),
    ("Summer 200², blocks", 'simpletiled name="Summer" width="200" height="200" blockWidth="10" blockLength="10"', 2),
    ("castle.txt 40x40x10", 'tiledmodel name="castle.txt" width="40" length="40" height="10"', 4),
    (
        "escheresque.txt 30x30x10",
        'tiledmodel name="escheresque.txt" width="30" length="30" height="10" blockWidth="10" blockLength="10"',
        2,
    ),
]
OUTPUTS = 20
LARGE = [
    ("Castle/data.xml", "2000x2000", "png"),
    ("Summer/data.xml", "2000x2000", "tmx"),
    ("city.txt", "500x500x16", "txt"),
]


def run(command: list[str], folder: Path) -> tuple[float, float, str]:
    """CPU seconds, peak megabytes and standard output."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def write_jobs(folder: Path, elements: list[str]) -> None:
    (folder / "samples.xml").write_text("<samples>" + "".join(f"<{element}/>" for element in elements) + "</samples>")


def with_meshkiln(meshkiln: str, folder: Path, element: str) -> str:
    write_jobs(folder, [f'{element} screenshots="{OUTPUTS}"'])
    seconds, _, output = run([meshkiln, "synth", "samples.xml", "-o", "ours", "--dialect", "merrell", "--json"], folder)
    report = json.loads(output)
    return f"{report['labels_used'] / OUTPUTS:.1f} of {report['labels'] // OUTPUTS} | {1000 * seconds / OUTPUTS:.1f}"


def with_merrell(program: str, folder: Path, element: str, outputs: int) -> str:
    write_jobs(folder, [element] * (outputs // 2))
    return f"{1000 * run([program], folder)[0] / outputs:.0f}"


def with_fast_wfc(program: str, folder: Path, element: str, outputs: int) -> str:
    write_jobs(folder, [f'{element} screenshots="1"'] * outputs)
    seconds, _, output = run([program], folder)
    written = output.count("finished!")
    return f"{1000 * seconds / written:.1f}" if written else "fails"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder with samples.xml and samples/")
    parser.add_argument("--meshkiln", default=str(Path(__file__).parents[1] / "target/release/meshkiln"))
    parser.add_argument("--merrell", help="the absolute path of his program")
    parser.add_argument("--fast-wfc", help="the absolute path of its example program")
    args = parser.parse_args()
    corpus = args.corpus.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "samples").symlink_to(corpus / "samples")
        (folder / "outputs").mkdir()
        (folder / "results").mkdir()
        print("| Job | Labels used | meshkiln | Merrell | fast-wfc |\n| --- | --: | --: | --: | --: |")
        for title, element, outputs in JOBS:
            ours = with_meshkiln(args.meshkiln, folder, element)
            merrell = with_merrell(args.merrell, folder, element, outputs) if args.merrell else ""
            is_flat = not element.startswith("tiledmodel")
            fast = with_fast_wfc(args.fast_wfc, folder, element, outputs) if args.fast_wfc and is_flat else ""
            print(f"| {title} | {ours} | {merrell} | {fast} |", flush=True)

        (folder / "samples.xml").write_bytes((corpus / "samples.xml").read_bytes())
        print(f"\nsamples.xml: {run([args.meshkiln, 'synth', 'samples.xml', '-o', 'ours'], folder)[0]:.2f} s")
        if args.merrell:
            print(f"samples.xml, Merrell: {run([args.merrell], folder)[0]:.1f} s")
        for example, size, extension in LARGE:
            command = [args.meshkiln, "synth", f"samples/{example}", "--size", size, "-o", f"large.{extension}"]
            seconds, megabytes, _ = run(command, folder)
            print(f"{example} at {size} as .{extension}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
