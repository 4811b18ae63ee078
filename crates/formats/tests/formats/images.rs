use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, Rgb};
use meshkiln_formats::{
    ImageError, ImageFormat, TextureFormat, WriteOptions, decode_image, image_header, read_environment,
};
use meshkiln_scene::{AlphaMode, Image, ImageData, Pixels, Scene};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::samples::{ramps, textured};
use crate::support::{Folder, png, seeded};

fn file_of(picture: &DynamicImage, format: image::ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn encoded(bytes: Vec<u8>) -> Image {
    Image { name: "paint".into(), data: ImageData::Encoded(bytes.into()) }
}

fn converted(scene: &Scene, textures: TextureFormat) -> Scene {
    Folder::new().round_trip(scene, "a.glb", &WriteOptions { textures, ..WriteOptions::default() })
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn png_is_lossless(width in 1..20u32, height in 1..150u32, noise in vec(any::<[u8; 4]>(), 1..50), opaque in any::<bool>()) {
        let pixel = |&[r, g, b, a]: &[u8; 4]| [r, g, b, if opaque { 255 } else { a }];
        let pixels = Pixels { width, height, rgba: noise.iter().cycle().map(pixel).take((width * height) as usize).collect() };
        let copy = converted(&textured(pixels.clone()), TextureFormat::Keep);
        prop_assert_eq!(image_header(&copy.images[0]).unwrap().has_alpha, pixels.has_transparency());
        prop_assert_eq!(&*decode_image(&copy.images[0]).unwrap(), &pixels);
    }
}

#[test]
fn lossy_formats_stay_close_and_keep_the_alpha_that_is_used() {
    for (wanted, alpha_mode, format) in [
        (TextureFormat::Jpeg, AlphaMode::Opaque, ImageFormat::Jpeg),
        (TextureFormat::Jpeg, AlphaMode::Blend, ImageFormat::Png),
        (TextureFormat::WebP, AlphaMode::Blend, ImageFormat::WebP),
        (TextureFormat::Ktx2, AlphaMode::Opaque, ImageFormat::Ktx2),
        (TextureFormat::Ktx2, AlphaMode::Blend, ImageFormat::Ktx2),
    ] {
        let mut scene = textured(ramps(160, 120, 0));
        scene.materials[0].alpha_mode = alpha_mode;
        let copy = converted(&scene, wanted);
        assert_eq!(image_header(&copy.images[0]).unwrap().format, Some(format));
        let expected = ramps(160, 120, if alpha_mode == AlphaMode::Blend { 0 } else { 255 }).rgba.concat();
        let got = decode_image(&copy.images[0]).unwrap().rgba.concat();
        assert!(
            got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 10),
            "{format:?}"
        );
        for again in [TextureFormat::Keep, wanted] {
            assert_eq!(converted(&copy, again).images, copy.images);
        }
    }
}

#[test]
fn only_heavy_maps_other_than_normals_lose_anything_to_be_light() {
    let noisy = |bits: u32| {
        let grain = |i: u32| {
            // Products alone step by so few amounts that PNG's filters would predict them.
            let mixed = (0..3).fold(i, |x, _| (x ^ (x >> 15)).wrapping_mul(2_654_435_761));
            (mixed >> (32 - bits)) as u8
        };
        let rgba = (0..360_000).map(|i| [100 + grain(i), 90 + grain(i + 360_000), 80, 255]).collect();
        textured(Pixels { width: 600, height: 600, rgba })
    };
    let format = |scene: &Scene| {
        image_header(&converted(scene, TextureFormat::Light).images[0]).unwrap().format.unwrap()
    };
    assert_eq!(format(&noisy(1)), ImageFormat::Png);
    let mut scene = noisy(5);
    assert_eq!(format(&scene), ImageFormat::Jpeg);
    scene.materials[0].normal_texture = scene.materials[0].base_colour_texture.take();
    assert_eq!(format(&scene), ImageFormat::Png);
    assert_eq!(format(&textured(ramps(600, 600, 255))), ImageFormat::Png);
}

#[test]
fn a_ktx2_file_is_not_believed_about_its_levels() {
    let scene = converted(&textured(ramps(4, 4, 255)), TextureFormat::Ktx2);
    let ImageData::Encoded(file) = &scene.images[0].data else { panic!("it was not encoded") };
    for (place, claim) in [(64, u64::MAX), (80, u64::MAX), (88, u64::MAX), (96, 1 << 60)] {
        let mut file = file.to_vec();
        file[place..][..8].copy_from_slice(&claim.to_le_bytes());
        assert!(matches!(decode_image(&encoded(file)), Err(ImageError::Undecodable { .. })));
    }
}

#[test]
fn ktx2_sides_are_whole_blocks() {
    let header =
        image_header(&converted(&textured(ramps(5, 1, 255)), TextureFormat::Ktx2).images[0]).unwrap();
    assert_eq!((header.width, header.height), (8, 4));
}

#[test]
fn tga_bmp_and_deep_png_are_decoded_and_become_what_gltf_allows() {
    let deep = DynamicImage::from(ImageBuffer::from_fn(1, 2, |_, y| Rgb([0x8080u16, 0, 0xFFFF * y as u16])));
    let shallow = DynamicImage::from(deep.to_rgb8());
    for file in [
        file_of(&deep, image::ImageFormat::Png),
        file_of(&shallow, image::ImageFormat::Tga),
        file_of(&shallow, image::ImageFormat::Bmp),
    ] {
        let copy = converted(
            &Scene { images: vec![encoded(file)], ..textured(Pixels::default()) },
            TextureFormat::Keep,
        );
        assert_eq!(image_header(&copy.images[0]).unwrap().format, Some(ImageFormat::Png));
        assert_eq!(decode_image(&copy.images[0]).unwrap().rgba, [[128, 0, 0, 255], [128, 0, 255, 255]]);
    }
}

#[test]
fn oversized_and_damaged_images_are_errors() {
    assert!(matches!(
        decode_image(&encoded(png(&[[0; 4]; 16_385]))),
        Err(ImageError::TooLarge { width: 16_385, .. })
    ));
    for bytes in [png(&[[0; 4]; 9])[..45].to_vec(), b"not a picture at all, however it is read".to_vec()] {
        assert!(matches!(decode_image(&encoded(bytes)), Err(ImageError::Undecodable { .. })));
    }
}

#[test]
fn environments_keep_light_brighter_than_white() {
    let folder = Folder::new();
    let sky = DynamicImage::from(ImageBuffer::from_fn(2, 1, |x, _| Rgb([512.0f32 * x as f32, 256.0, 64.0])));
    for (name, format) in [("a.hdr", image::ImageFormat::Hdr), ("a.exr", image::ImageFormat::OpenExr)] {
        let read = read_environment(&folder.put(name, file_of(&sky, format))).unwrap();
        assert_eq!((read.width, read.rgb), (2, vec![[0.0, 256.0, 64.0], [512.0, 256.0, 64.0]]));
    }
    assert!(read_environment(&folder.put("a.png", png(&[[0; 4]]))).is_err());
}

#[test]
fn a_picture_that_is_encoded_in_many_bands_comes_back_whole() {
    let pixels = ramps(333, 1001, 255);
    for (format, tolerance) in [(TextureFormat::Png, 0), (TextureFormat::Jpeg, 6)] {
        let copy = decode_image(&converted(&textured(pixels.clone()), format).images[0]).unwrap();
        assert_eq!((copy.width, copy.height), (333, 1001));
        let pairs = copy.rgba.iter().zip(&pixels.rgba);
        let errors = pairs.flat_map(|(a, b)| (0..3).map(|channel| a[channel].abs_diff(b[channel])));
        assert!(errors.max().unwrap() <= tolerance);
    }
}

#[test]
fn ktx2_keys_without_their_last_padding_change_no_pixel() {
    let sound = converted(&textured(ramps(8, 8, 255)), TextureFormat::Ktx2).images.remove(0);
    let ImageData::Encoded(bytes) = &sound.data else { panic!("it was read from a file") };
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let place = [bytes.len() as u32, 7];
    bytes[56..64].copy_from_slice(&place.map(u32::to_le_bytes).concat());
    bytes.extend(b"\x03\0\0\0a\0b");
    assert!(decode_image(&encoded(bytes)).unwrap() == decode_image(&sound).unwrap());
}

#[test]
fn an_exr_file_is_past_the_limit_if_its_stored_rows_are() {
    let mut file = file_of(&DynamicImage::new_rgb32f(2, 2), image::ImageFormat::OpenExr);
    let attribute = b"dataWindow\0box2i\0";
    let last_row = memchr::memmem::find(&file, attribute).unwrap() + attribute.len() + 16;
    file[last_row..][..4].copy_from_slice(&79_999_999u32.to_le_bytes());
    let folder = Folder::new();
    folder.put("a.exr", file);
    let error = read_environment(&folder.path("a.exr")).unwrap_err();
    assert!(error.to_string().contains("2x80000000, past the limit"), "{error}");
}
