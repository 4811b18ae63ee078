use std::fs;

use crate::judge::windows;
use crate::support::{Folder, PLANTS, ROOMS, colour};

#[test]
fn every_window_is_one_of_the_examples() {
    let folder = Folder::new();
    folder.draw("rooms.png", ROOMS);
    folder.draw("plants.png", PLANTS);
    for (example, options, side, symmetry) in [
        ("rooms.png", "", 3, 8),
        ("rooms.png", "--periodic --order entropy --block 9x9", 3, 8),
        ("plants.png", "--pattern 2 --symmetry 1 --order fewest --no-periodic-input", 2, 1),
        ("plants.png", "--symmetry 2 --ground", 3, 2),
        ("plants.png", "--symmetry 2 --ground --periodic --block 10x10", 3, 2),
    ] {
        let report = folder.synth(&format!("{example} -o out.png --size 31x26 {options}"));
        let (result, size) = (folder.picture("out.png"), [side, side, 1]);
        let allowed = windows(&folder.picture(example), size, symmetry, !options.contains("no-periodic"));
        assert!(result.size == [31, 26, 1] && report["labels"] == allowed.len());
        assert!(windows(&result, size, 1, options.contains("--periodic")).is_subset(&allowed), "{options}");
        assert!(!options.contains("ground") || result.values[31 * 25..] == [colour(b'#'); 31]);
    }
}

#[test]
fn a_drawing_is_completed_within_pins_borders_and_counts() {
    let folder = Folder::new();
    folder.draw("rooms.png", ROOMS);
    folder.draw("start.png", "???? ?### ?#?? ?#??");
    let constraints = "--complete start.png --border all=#2E0000 --pin 20,20=6f0000";
    for counts in ["", "--count #6f0000=5"] {
        folder.synth(&format!("rooms.png -o out.png --size 24x24 {constraints} {counts}"));
        let result = folder.picture("out.png");
        assert!(windows(&result, [3, 3, 1], 1, false).is_subset(&windows(
            &folder.picture("rooms.png"),
            [3, 3, 1],
            8,
            true
        )));
        assert!([[1, 1, 0], [3, 1, 0], [1, 3, 0]].iter().all(|&cell| result[cell] == colour(b'#')));
        let mut edge = result.positions().filter(|&[x, y, _]| x % 23 == 0 || y % 23 == 0);
        assert!(edge.all(|cell| result[cell] == colour(b'.')) && result[[20, 20, 0]] == colour(b'o'));
        assert!(
            counts.is_empty() || result.values.iter().filter(|&&pixel| pixel == colour(b'o')).count() == 5
        );
    }
}

#[test]
fn chunks_from_a_supplied_base_match_their_neighbours() {
    let folder = Folder::new();
    folder.draw("rooms.png", ROOMS);
    for (name, options) in [("wide", "40x20 --chunk -1,2"), ("right", "20x20 --chunk -1,2")] {
        folder.synth(&format!("rooms.png -o {name}.png --base rooms.png --seed 3 --size {options}"));
    }
    let [wide, right] = ["wide.png", "right.png"].map(|name| folder.picture(name));
    assert!(right.positions().all(|[x, y, _]| right[[x, y, 0]] == wide[[20 + x, y, 0]]));
    folder.draw("bad.png", "o#o #o#");
    folder.refuses(
        "rooms.png -o out.png --chunk 0,0 --base bad.png",
        2,
        "--base must be a solution that wraps",
    );
}

#[test]
fn the_solve_is_animated_and_threads_change_no_byte() {
    let folder = Folder::new();
    folder.draw("rooms.png", ROOMS);
    let [one, three] = [1, 3].map(|threads| {
        folder.synth(&format!("rooms.png -o out.png --animation film.png --block 12 --threads {threads}"));
        ["out.png", "film.png"].map(|name| fs::read(folder.path(name)).unwrap())
    });
    assert!(one == three && one[1].windows(4).filter(|chunk| chunk == b"fcTL").count() > 10);
}

#[test]
fn a_failure_names_its_cause_and_writes_nothing() {
    let folder = Folder::new();
    folder.draw("chess.png", "#. .#");
    folder.write("cut.png", &fs::read(folder.path("chess.png")).unwrap()[..50]);
    for (arguments, status, cause) in [
        ("chess.png -o out.png --size 9x8 --periodic", 1, "chess.png: proved impossible: cell"),
        ("chess.png -o out.png --effort 0", 1, "given up after"),
        ("chess.png -o out.png --no-periodic-input", 1, "smaller than a pattern"),
        ("chess.png -o out.png --size 20000x3", 1, "the limit is 16384"),
        ("chess.png -o out.json --size 70000x70000", 2, "2^31"),
        ("chess.png -o out.png --size 8x8x2", 2, "--size"),
        ("chess.png -o out.png --pin 1,1=#ffffff", 2, "`#230000`"),
        ("chess.png -o out.png --pin 48,1=any", 2, "outside"),
        ("chess.png -o out.glb", 1, "use .png or .json"),
        ("chess.png -o ./chess.png", 1, "would replace the input"),
        ("cut.png -o out.png", 1, "cut.png"),
    ] {
        folder.refuses(arguments, status, cause);
    }
}
