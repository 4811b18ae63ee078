//! How many bindings a paged slice gets. Metal allows a kernel 29 buffers in all, but each may be large.

use meshkiln_kernels::{PAGES, WGSL};

/// The most buffers that a kernel uses besides pages.
const OTHER_BUFFERS: u32 = 28;

/// The pages that fit where a kernel may use so many buffers.
pub(crate) fn page_count(most_buffers: u32) -> u32 {
    most_buffers.saturating_sub(OTHER_BUFFERS).clamp(1, PAGES)
}

/// The kernels' WGSL, reading no page past the first `count`. A binding that is never read takes no buffer.
pub(crate) fn source_with_pages(count: u32) -> String {
    (count..PAGES).fold(WGSL.to_owned(), |source, page| source.replace(&format!("_page{page}_["), "_page0_["))
}

#[cfg(test)]
mod tests {
    use wgpu::naga::front::wgsl::parse_str;
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn every_kernel_fits_the_buffers_that_are_allowed() {
        const METAL: u32 = 29;
        for allowed in [METAL, OTHER_BUFFERS + PAGES] {
            let module = parse_str(&source_with_pages(page_count(allowed))).unwrap();
            let uses = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
            for (index, kernel) in module.entry_points.iter().enumerate() {
                let bound = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
                let used =
                    bound.filter(|&(handle, _)| !uses.get_entry_point(index)[handle].is_empty()).count();
                assert!(used <= allowed as usize, "{} uses {used} buffers of {allowed}", kernel.name);
            }
        }
    }
}
