use std::path::PathBuf;

use clap::Args;
use meshkiln::{CompareOptions, Distance, Error, Runtime};

use crate::Outcome;
use crate::files::TexturedReadArgs;

#[derive(Args)]
pub struct Compare {
    /// The reference, which the views frame
    a: PathBuf,
    /// The model to measure, in the same place and at the same scale
    b: PathBuf,
    /// Write a picture with a row each for A, B and the error
    #[arg(long, value_name = "FILE")]
    sheet: Option<PathBuf>,
    /// Views, winding around A from above it to below
    #[arg(long, value_name = "N", default_value_t = CompareOptions::default().views)]
    views: u32,
    /// The side of each view, in pixels
    #[arg(long, value_name = "SIDE", default_value_t = CompareOptions::default().size)]
    size: u32,
    /// How much closer to look than fits all of A
    #[arg(long, value_name = "TIMES", default_value_t = CompareOptions::default().zoom)]
    zoom: f32,
    #[command(flatten)]
    pub(super) read: TexturedReadArgs,
}

impl Compare {
    pub fn run(self, runtime: &Runtime) -> Result<Outcome, Error> {
        let options = CompareOptions { views: self.views, size: self.size, zoom: self.zoom, sheet: false };
        let written = options.in_memory(
            self.read.memory(),
            [&self.a, &self.b],
            self.sheet.as_deref(),
            &self.read.options(),
            runtime,
        )?;
        let report = &written.report;
        let line = |way: &str, Distance { mean, p99, max }| {
            let [mean, p99, max] = [mean, p99, max].map(|distance| 100.0 * distance / report.size);
            format!("{way}: mean {mean:.3}%, 99th percentile {p99:.3}%, at most {max:.3}% of A's size")
        };
        let summary = vec![
            format!("FLIP {:.4} (0 is identical)", report.flip),
            line("from A to B", report.a_to_b),
            line("from B to A", report.b_to_a),
        ];
        Ok(match &self.sheet {
            Some(_) => Outcome::written(&written, summary),
            None => Outcome::new(&written, &written.warnings, summary),
        })
    }
}
