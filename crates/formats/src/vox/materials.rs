//! MagicaVoxel's materials. A material's number is one more than its colour's index.

use dot_vox::{Dict, Material};
use meshkiln_voxel::Substance;

use super::chunks::Contents;

/// Each step of a material's "power" multiplies its emission by this.
const POWER_STEP: f32 = 4.0;

/// What each of the file's colours is made of; nothing if all are plain.
pub(super) fn substances(file: &Contents) -> Vec<Substance> {
    let plain = |it: &dot_vox::Color| Substance { colour: [it.r, it.g, it.b], ..Substance::default() };
    let mut substances = Vec::from_iter(file.palette.iter().map(plain));
    for material in &file.materials {
        let kind = material.material_type().unwrap_or("_diffuse");
        let Some(substance) = substances.get_mut((material.id as usize).wrapping_sub(1)) else { continue };
        let number = |key: &str| material.properties.get(key)?.trim().parse::<f32>().ok();
        // Older files have one weight for whatever the kind is, and a blend has each amount.
        let amount = |own: &str, key: &str| match kind {
            "_blend" => number(key).unwrap_or(0.0),
            _ if kind == own => number(key).or(number("_weight")).unwrap_or(0.0),
            _ => 0.0,
        };
        if matches!(kind, "_metal" | "_glass" | "_emit" | "_blend") {
            let finish = [
                number("_rough").unwrap_or(substance.roughness),
                amount("_metal", "_metal"),
                amount("_emit", "_emit") * POWER_STEP.powf(number("_flux").unwrap_or(0.0)),
                amount("_glass", if number("_trans").is_some() { "_trans" } else { "_alpha" }),
                number("_ior").map_or(substance.ior, |excess| 1.0 + excess),
            ];
            *substance = Substance::new(substance.colour, finish);
        }
    }
    let is_plain = substances.iter().all(|it| it.finish() == Substance::default().finish());
    if is_plain { Vec::new() } else { substances }
}

pub(super) fn material(id: u32, substance: &Substance) -> Material {
    let Substance { roughness, metalness, emission, transmission, ior, .. } = *substance;
    let kind = match [metalness, emission, transmission].map(|amount| amount > 0.0) {
        _ if substance.finish() == Substance::default().finish() => "_diffuse",
        [_, false, false] => "_metal",
        [false, true, false] => "_emit",
        [false, false, true] => "_glass",
        _ => "_blend",
    };
    let power = emission.max(1.0).log(POWER_STEP).ceil();
    let numbers = [
        ("_rough", roughness),
        ("_metal", metalness),
        ("_emit", emission / POWER_STEP.powf(power)),
        ("_flux", power),
        ("_trans", transmission),
        ("_alpha", transmission),
        ("_ior", ior - 1.0),
    ];
    let entries = numbers.into_iter().map(|(key, number)| (key.to_owned(), number.to_string()));
    Material { id, properties: Dict::from_iter(entries.chain([("_type".to_owned(), kind.to_owned())])) }
}
