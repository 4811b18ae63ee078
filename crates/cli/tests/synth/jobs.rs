use std::fs;

use crate::support::{Folder, PLANTS, TOWER};

fn names(folder: &Folder, within: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(within)).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn each_dialect_has_its_own_folders_defaults_and_file_names() {
    let folder = Folder::new();
    folder.roads("samples/Roads/data.xml", "samples/Roads");
    folder.draw("samples/Plants.png", PLANTS);
    folder.write("samples/tower.txt", TOWER);
    let merrell = r#"<samples><simpletiled name="Roads" subset="Straight" width="5" height="4"/>
        <overlapping name="plants" N="3" symmetry="2" ground="-4" periodic="True"/>
        <tiledmodel name="tower.txt" width="9" length="8" height="5" blockWidth="4"/></samples>"#;
    folder.write("merrell.xml", merrell);
    assert_eq!(folder.synth("merrell.xml -o one --threads 1")["cells"], 2 * (20 + 48 * 48 + 360));
    folder.synth("merrell.xml -o two --threads 3");
    let expected = "01 Roads Straight 0.png,01 Roads Straight 1.png,02 plants  0.png,02 plants  1.png,\
                    3 0 tower.txt,3 1 tower.txt,latest.txt";
    assert_eq!(names(&folder, "one").join(","), expected);
    let bytes = |within: &str| {
        Vec::from_iter(expected.split(',').map(|name| fs::read(folder.path(within).join(name)).unwrap()))
    };
    assert!(bytes("one") == bytes("two") && bytes("one")[2] != bytes("one")[3]);

    folder.roads("tilesets/Lanes.xml", "tilesets/Lanes");
    let gumin = r#"<samples><simpletiled name="Lanes" size="6" seed="7" heuristic="MRV" textOutput="True" screenshots="1"/>
        <overlapping name="Plants" size="20" seed="4" symmetry="2" ground="True" periodic="True"/></samples>"#;
    folder.write("gumin.xml", gumin);
    folder.synth("gumin.xml -o three");
    assert_eq!(names(&folder, "three"), ["Lanes-7.png", "Lanes-7.txt", "Plants-4.png", "Plants-5.png"]);
    assert!(folder.text("three/Lanes-7.txt").lines().map(|row| row.matches(", ").count()).eq([6; 6]));
    folder.refuses("gumin.xml -o four --size 9", 2, "job file");
}

#[test]
fn a_failed_job_spares_the_others_and_names_never_become_paths() {
    let folder = Folder::new();
    folder.draw("jobs/samples/deep/Plants.png", PLANTS);
    folder.draw("secret.png", PLANTS);
    let jobs = r#"<samples><overlapping name="../../secret" N="2"/><overlapping name="deep\Plants" N="2"/></samples>"#;
    folder.write("jobs/samples.xml", jobs);
    folder.refuses("jobs/samples.xml -o jobs/out", 1, "2 of 4 outputs were not written");
    assert_eq!(names(&folder, "jobs/out"), ["02 deep_Plants  0.png", "02 deep_Plants  1.png"]);
}
