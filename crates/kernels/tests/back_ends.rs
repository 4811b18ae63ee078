//! The printed kernels compile for every graphics API, not only for the one that this machine has.

use naga::back::{hlsl, msl, pipeline_constants::process_overrides, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

#[test]
fn naga_writes_spirv_msl_and_hlsl() {
    let module = naga::front::wgsl::parse_str(meshkiln_kernels::WGSL).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
    assert!(!module.entry_points.is_empty());
    for entry in &module.entry_points {
        let chosen = Some((entry.stage, entry.name.as_str()));
        let (module, info) = process_overrides(&module, &info, chosen, &Default::default()).unwrap();
        assert!(!spv::write_vec(&module, &info, &Default::default(), None).unwrap().is_empty());
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (metal, _) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        let mut direct3d = String::new();
        hlsl::Writer::new(&mut direct3d, &Default::default(), &Default::default())
            .write(&module, &info, None)
            .unwrap();
        assert!(metal.contains(&entry.name) && direct3d.contains(&entry.name));
    }
}
