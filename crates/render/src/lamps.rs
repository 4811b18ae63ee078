//! glTF's punctual lights as the kernels take them. One lux is one unit of irradiance.

use glam::{DVec3, Vec3};
use meshkiln_kernels::Lamp;
use meshkiln_scene::{Frame, LightKind, Scene};

/// A lamp that shines along `direction` from infinitely far away.
pub fn sun(direction: Vec3, irradiance: Vec3) -> Lamp {
    Lamp {
        position: Vec3::ZERO,
        per_range: -1.0,
        direction,
        cone_scale: 0.0,
        intensity: irradiance,
        cone_offset: 1.0,
    }
}

/// The lights that `scene` places, in `frame`.
pub fn lamps(scene: &Scene, frame: Frame) -> Result<Vec<Lamp>, meshkiln_scene::Error> {
    let world = scene.world_transforms()?;
    let lamp = |node: usize| {
        let light = scene.lights.get(scene.nodes[node].light?)?;
        let direction = world[node].transform_vector3(DVec3::NEG_Z).normalize_or(DVec3::NEG_Z).as_vec3();
        let far = sun(direction, light.colour * light.intensity);
        let near = Lamp {
            position: frame.local(world[node].translation),
            per_range: light
                .range
                .filter(|&range| range > 0.0)
                .map_or(0.0, |range| (range * frame.scale as f32).recip()),
            intensity: (far.intensity.as_dvec3() * frame.scale * frame.scale).as_vec3(),
            ..far
        };
        let lamp = match light.kind {
            LightKind::Directional => far,
            LightKind::Point => near,
            LightKind::Spot { inner, outer } => {
                let scale = (inner.cos() - outer.cos()).max(0.001).recip();
                Lamp { cone_scale: scale, cone_offset: -outer.cos() * scale, ..near }
            }
        };
        (lamp.intensity.is_finite() && lamp.intensity.max_element() > 0.0).then_some(lamp)
    };
    Ok(scene.drawn_nodes().into_iter().filter_map(lamp).collect())
}
