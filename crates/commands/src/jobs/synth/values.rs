//! The values of `synth`'s options.

use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use meshkiln::synth::{Border, Dialect, Order, Propagator};

/// Extents along x and y, and perhaps z.
pub type Extents = ([usize; 2], Option<usize>);

type Parsed<T> = Result<T, &'static str>;

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|choice| choice.0)).try_map(move |text| {
        choices
            .iter()
            .find(|choice| choice.0.eq_ignore_ascii_case(&text))
            .map(|choice| choice.1)
            .ok_or("unknown")
    })
}

pub fn dialect() -> impl TypedValueParser<Value = Dialect> {
    one_of([("merrell", Dialect::Merrell), ("gumin", Dialect::Gumin)])
}

pub fn order() -> impl TypedValueParser<Value = Order> {
    one_of([("scan", Order::Scan), ("entropy", Order::Entropy), ("fewest", Order::Fewest)])
}

pub fn propagator() -> impl TypedValueParser<Value = Propagator> {
    one_of([("ac3", Propagator::Ac3), ("ac4", Propagator::Ac4)])
}

/// Numbers between `x`s or commas; none if anything else is there.
fn numbers<T: FromStr>(text: &str) -> Vec<T> {
    text.split(['x', 'X', '×', ','])
        .map(|part| part.trim().parse().ok())
        .collect::<Option<_>>()
        .unwrap_or_default()
}

pub fn extents(text: &str) -> Parsed<Extents> {
    match numbers(text)[..] {
        [side @ (1..)] => Ok(([side; 2], None)),
        [x @ (1..), y @ (1..)] => Ok(([x, y], None)),
        [x @ (1..), y @ (1..), z @ (1..)] => Ok(([x, y], Some(z))),
        _ => Err("expected whole numbers from 1, such as 64x48 or 40x40x10"),
    }
}

pub fn cell(text: &str) -> Parsed<[f64; 3]> {
    let sides = numbers::<f64>(text);
    let sides = if let [side] = sides[..] { Some([side; 3]) } else { sides.try_into().ok() };
    let is_usable = |sides: &[f64; 3]| sides.iter().all(|side| (1e-9..1e9).contains(side));
    sides.filter(is_usable).ok_or("expected a length above 0, or three such as 2x2x3")
}

pub fn chunk(text: &str) -> Parsed<[i32; 2]> {
    numbers(text).try_into().map_err(|_| "expected two whole numbers, such as -3,12")
}

pub fn pin(text: &str) -> Parsed<([usize; 3], String)> {
    let (position, labels) = text.split_once('=').unwrap_or_default();
    match numbers(position)[..] {
        [x, y] => Ok(([x, y, 0], labels.to_owned())),
        [x, y, z] => Ok(([x, y, z], labels.to_owned())),
        _ => Err("expected a cell and labels, such as 3,4=road"),
    }
}

pub fn border(text: &str) -> Parsed<(&'static [Border], String)> {
    use Border::{Back, Bottom, Front, Left, Right, Top};
    let (edge, labels) = text.split_once('=').unwrap_or_default();
    let edges: &[Border] = match &*edge.trim().to_lowercase() {
        "left" => &[Left],
        "right" => &[Right],
        "front" => &[Front],
        "back" => &[Back],
        "top" => &[Top],
        "bottom" => &[Bottom],
        "sides" => &[Left, Right, Front, Back],
        "all" => &[Left, Right, Front, Back, Top, Bottom],
        _ => return Err("expected left, right, front, back, top, bottom, sides or all, then = and labels"),
    };
    Ok((edges, labels.to_owned()))
}

pub fn count(text: &str) -> Parsed<(String, RangeInclusive<usize>)> {
    let (labels, range) = text.rsplit_once('=').unwrap_or_default();
    let (least, most) = range.split_once("..").unwrap_or((range, range));
    let limit =
        |text: &str, absent| if text.trim().is_empty() { Some(absent) } else { text.trim().parse().ok() };
    match (limit(least, 0), limit(most, usize::MAX)) {
        (Some(least), Some(most)) if least <= most && !range.is_empty() => {
            Ok((labels.to_owned(), least..=most))
        }
        _ => Err("expected labels and a number or a rising range, such as door=2 or tree=10..20"),
    }
}
