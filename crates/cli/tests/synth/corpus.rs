use std::fs;
use std::path::PathBuf;

use crate::judge::{has_only_pairs_of, model, obeys_tileset, windows};
use crate::support::Folder;

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn every_job_is_valid_and_varied() {
    let corpus = PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap()).join("corpus-synthesis");
    let sample = |name: &str| corpus.join("samples").join(name).to_str().unwrap().to_owned();
    let seeds = std::env::var("MESHKILN_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    for (file, seed) in (0..seeds).flat_map(|seed| [("samples.xml", seed), ("samples large.xml", seed)]) {
        let (folder, text) = (Folder::new(), fs::read_to_string(corpus.join(file)).unwrap());
        let report = folder
            .synth(&format!("{} -o . --seed {seed}", corpus.join(file).to_str().unwrap().replace(' ', "~")));
        assert!(report["labels_used"].as_f64().unwrap() > 0.85 * report["labels"].as_f64().unwrap());
        let jobs = roxmltree::Document::parse(&text).unwrap();
        for (number, job) in (1..).zip(jobs.root_element().children().filter(roxmltree::Node::is_element)) {
            let (name, wraps) = (job.attribute("name").unwrap(), job.attribute("periodic") == Some("True"));
            let picture = || {
                folder.picture(&format!("{number:02} {name} {} 0.png", job.attribute("subset").unwrap_or("")))
            };
            let is_valid = match job.tag_name().name() {
                "tiledmodel" => {
                    let example = model(&String::from_utf8_lossy(&fs::read(sample(name)).unwrap()));
                    let result = model(&String::from_utf8_lossy(
                        &fs::read(folder.path(&format!("{number} 0 {name}"))).unwrap(),
                    ));
                    has_only_pairs_of(&result, &example, false)
                }
                "simpletiled" => {
                    let image = |tile: &str| {
                        let path = sample(&format!("{name}/{tile}.png"));
                        fs::exists(&path).unwrap().then(|| folder.picture(&path))
                    };
                    obeys_tileset(
                        &picture(),
                        &folder.text(&sample(&format!("{name}/data.xml"))),
                        wraps,
                        image,
                    )
                }
                _ => {
                    let [side, symmetry] =
                        ["N", "symmetry"].map(|name| job.attribute(name).unwrap_or("8").parse().unwrap());
                    let (example, size) = (folder.picture(&sample(&format!("{name}.png"))), [side, side, 1]);
                    let allowed =
                        windows(&example, size, symmetry, job.attribute("periodicInput") != Some("False"));
                    windows(&picture(), size, 1, wraps).is_subset(&allowed)
                }
            };
            assert!(is_valid, "{file}, seed {seed}, job {number}: {name}");
        }
    }
}
