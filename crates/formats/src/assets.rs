//! The files that a model refers to.
//!
//! Invariant: a file is only opened if, with links resolved, it lies under the model's folder, a
//! `textures` folder beside that, or a root that the user named. A model from a stranger thus cannot
//! have other files copied into the output. URLs are never fetched.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use meshkiln_scene::{Image, ImageData, Pixels, Scene, Source};

use crate::listings::Listings;
use crate::{ReadFault, ReadOptions, Textures, decode_image, image_header};

/// What a reader gathers besides the model's own file.
#[derive(Default)]
pub(crate) struct Assets {
    textures: Textures,
    /// The model's folder.
    folder: PathBuf,
    asset_roots: Vec<PathBuf>,
    /// Where files may lie.
    roots: Vec<PathBuf>,
    /// Where a file is looked for by its name when its path leads nowhere.
    search: Vec<PathBuf>,
    listings: Listings,
    images: Vec<Image>,
    image_of_file: HashMap<PathBuf, Option<usize>>,
    derived: HashMap<String, Option<usize>>,
    source: Source,
    /// The files of `source`.
    protected: HashSet<PathBuf>,
    /// The images that are white, and were made to hold an alpha.
    pub alpha_only: HashSet<usize>,
    /// The references that led nowhere.
    pub not_found: Vec<String>,
}

impl Assets {
    pub fn new(model: &Path, options: &ReadOptions) -> Result<Self, ReadFault> {
        let folder = folder_of(model).canonicalize()?;
        let resolve = |root: &PathBuf| {
            let named = |error| std::io::Error::other(format!("--asset-root {}: {error}", root.display()));
            root.canonicalize().map_err(named)
        };
        let asset_roots = options.asset_roots.iter().map(resolve).collect::<Result<_, _>>()?;
        let source = Source { files: vec![model.to_owned()], warnings: Vec::new() };
        Ok(Self { textures: options.textures, folder, asset_roots, source, ..Self::default() })
    }

    /// Fills `roots` and `search`. That lists folders, so it waits until the model refers to a file.
    fn find_places(&mut self) {
        // A link called `textures` must not widen the search, so these are not resolved.
        let mut textures_in = |folder: &Path| self.listings.entry(folder, "textures");
        self.roots.push(self.folder.clone());
        self.roots.extend(self.folder.parent().and_then(&mut textures_in));
        self.roots.extend(self.asset_roots.iter().cloned());
        self.search =
            self.roots.iter().flat_map(|root| [Some(root.clone()), textures_in(root)]).flatten().collect();
    }

    /// Gives the scene its images and its source.
    pub fn hand_over(self, scene: &mut Scene) {
        scene.images = self.images;
        scene.source = self.source;
    }

    /// Tells the user, once, of something that was left out or mended.
    pub fn warn(&mut self, warning: String) {
        let warnings = &mut self.source.warnings;
        let warning =
            if warnings.len() < MOST_WARNINGS { warning } else { "more warnings are not shown".into() };
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Finds a file that the geometry cannot do without.
    pub fn buffer(&mut self, reference: &str) -> Result<PathBuf, ReadFault> {
        self.find(reference, None).ok_or_else(|| self.missing("buffer", reference, false))
    }

    /// Finds an MTL file, which only matters if it is `needed` by some face.
    pub fn material_library(&mut self, reference: &str, needed: bool) -> Result<Option<PathBuf>, ReadFault> {
        match self.find(reference, None) {
            None if needed => self.go_without(self.missing("material library", reference, true)),
            found => Ok(found.filter(|_| needed)),
        }
    }

    /// The index of the image in a file, named relative to `base` or else to the model's folder.
    pub fn image_file(&mut self, reference: &str, base: Option<&Path>) -> Result<Option<usize>, ReadFault> {
        let Some(path) = self.find(reference, base) else {
            return self.go_without(self.missing("texture", reference, true));
        };
        if let Some(&index) = self.image_of_file.get(&path) {
            return Ok(index);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let unreadable = |error| std::io::Error::other(format!("{}: {error}", path.display())).into();
        let index = self.image(name, || Ok(fs::read(&path).map_err::<ReadFault, _>(unreadable)?.into()))?;
        self.image_of_file.insert(path, index);
        Ok(index)
    }

    /// Adds an image, unless textures are skipped or it is unusable and may be missing.
    pub fn image(
        &mut self,
        name: String,
        bytes: impl FnOnce() -> Result<Arc<[u8]>, ReadFault>,
    ) -> Result<Option<usize>, ReadFault> {
        if self.textures == Textures::Skip {
            return Ok(None);
        }
        let image = Image { name, data: ImageData::Encoded(bytes()?) };
        if let Err(error) = image_header(&image) {
            return self.go_without(ReadFault::Texture(error));
        }
        self.images.push(image);
        Ok(Some(self.images.len() - 1))
    }

    /// The pixels of an image, unless it is damaged and may be missing.
    pub fn pixels(&mut self, image: usize) -> Result<Option<Arc<Pixels>>, ReadFault> {
        decode_image(&self.images[image])
            .map(Some)
            .or_else(|error| self.go_without(ReadFault::Texture(error)))
    }

    /// Adds an image that is made of others, once for each `name`.
    pub fn derived_image(
        &mut self,
        name: String,
        make: impl FnOnce(&mut Self) -> Result<Option<Pixels>, ReadFault>,
    ) -> Result<Option<usize>, ReadFault> {
        if let Some(&index) = self.derived.get(&name) {
            return Ok(index);
        }
        let index = make(self)?.map(|pixels| {
            self.images.push(Image { name: name.clone(), data: ImageData::Pixels(Arc::new(pixels)) });
            self.images.len() - 1
        });
        self.derived.insert(name, index);
        Ok(index)
    }

    fn go_without<T>(&mut self, fault: ReadFault) -> Result<Option<T>, ReadFault> {
        match (self.textures, fault) {
            (Textures::Required, fault) => return Err(fault),
            (Textures::IfFound, ReadFault::MissingAsset { kind, reference, .. }) => {
                self.warn(format!("{kind} `{reference}` was not found, and is left out"));
            }
            (Textures::IfFound, ReadFault::Texture(error)) => self.warn(format!("left out: {error}")),
            _ => {}
        }
        Ok(None)
    }

    fn missing(&self, kind: &'static str, reference: &str, optional: bool) -> ReadFault {
        ReadFault::MissingAsset {
            kind,
            reference: reference.to_owned(),
            searched: self.search.clone(),
            optional,
        }
    }

    /// Lists a file among the model's if it is there, without reading it.
    pub fn protect(&mut self, reference: &str, base: Option<&Path>) -> Option<PathBuf> {
        let path = self.locate(reference, base)?;
        if self.protected.insert(path.clone()) {
            self.source.files.push(path.clone());
        }
        Some(path)
    }

    fn find(&mut self, reference: &str, base: Option<&Path>) -> Option<PathBuf> {
        let path = self.protect(reference, base);
        self.not_found.extend(path.is_none().then(|| reference.to_owned()));
        path
    }

    fn locate(&mut self, reference: &str, base: Option<&Path>) -> Option<PathBuf> {
        if self.roots.is_empty() {
            self.find_places();
        }
        let (base, listings) = (base.unwrap_or(&self.folder), &mut self.listings);
        let steps: Vec<&str> =
            reference.split(['/', '\\']).filter(|step| !["", "."].contains(step)).collect();
        let permitted = |path: &PathBuf| self.roots.iter().any(|root| path.starts_with(root));
        if !reference.starts_with(['/', '\\'])
            && let Some(path) = listings.follow(base, &steps)
        {
            // Where the path does lead to a file, another of the same name would be the wrong one.
            return Some(path).filter(permitted);
        }
        // An absolute path, or one from another machine: try ever shorter ends of it.
        let first = steps.iter().rposition(|&step| step == "..").map_or(0, |up| up + 1);
        (first.max(steps.len().saturating_sub(LONGEST_END))..steps.len()).find_map(|start| {
            let folders = [base].into_iter().chain(self.search.iter().map(PathBuf::as_path));
            folders.filter_map(|folder| listings.follow(folder, &steps[start..])).find(permitted)
        })
    }
}

const MOST_WARNINGS: usize = 20;

/// The most folders of a foreign path that are matched.
const LONGEST_END: usize = 16;

/// The folder that holds a file, which is `.` for a bare name.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
