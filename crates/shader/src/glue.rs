//! Prints the Rust that lets a caller hand kernels to either back end.

use std::collections::BTreeSet;

use naga::valid::ModuleInfo;
use naga::{Module, TypeInner, VectorSize};

use crate::declarations::{Declarations, Function, Passing, ResourceField, Storage, text};
use crate::item::WORKGROUP_SIZE;
use crate::{Error, PAGES};

pub fn print(declarations: &Declarations, module: &Module, info: &ModuleInfo) -> Result<String, Error> {
    let mut glue = format!(
        "/// The number of bindings behind a [`Paged`] slice.\npub const PAGES: u32 = {PAGES};\n\
         /// The number of threads in a workgroup of every entry point.\n\
         pub const WORKGROUP_SIZE: u32 = {WORKGROUP_SIZE};\n"
    );
    glue.extend(declarations.resources.iter().map(|(name, fields)| resource(name, fields)));
    for (index, entry) in module.entry_points.iter().enumerate() {
        let uses = info.get_entry_point(index);
        let used = module.global_variables.iter().filter(|(global, _)| !uses[*global].is_empty());
        let slots =
            used.filter_map(|(_, global)| global.binding).filter(|at| at.group == 0).map(|at| at.binding);
        glue += &kernel(&entry.name, &declarations.functions[&entry.name], &slots.collect::<Vec<_>>());
    }
    Ok(glue + &layout_assertions(module)?)
}

fn resource(name: &str, fields: &[ResourceField]) -> String {
    let (mut visits, mut slots) = (String::new(), String::new());
    for ResourceField { name, storage, binding } in fields {
        let visit = |kind: &str, bytes: &str| {
            format!(
                "visit(Binding {{ slot: {binding}, kind: BindingKind::{kind}, bytes: bytemuck::{bytes} }});\n"
            )
        };
        visits += &match storage {
            Storage::Resource(_) => format!("self.{name}.for_each_binding(visit);\n"),
            Storage::Slice(_) => visit("Storage", &format!("cast_slice(self.{name})")),
            Storage::Paged => visit("Paged", &format!("cast_slice(self.{name})")),
            Storage::Uniform(_) => visit("Uniform", &format!("bytes_of(&self.{name})")),
        };
        if let Storage::Slice(element) = storage {
            let (constant, element) = (name.to_uppercase(), text(element));
            slots += &format!(
                "/// Where `{name}` is bound.\npub const {constant}: Slot<{element}> = Slot::new({binding});\n"
            );
        }
    }
    format!(
        "impl {name}<'_> {{\n{slots}}}\nimpl Resource for {name}<'_> {{\n\
         fn for_each_binding<'s>(&'s self, visit: &mut dyn FnMut(Binding<'s>)) {{\n{visits}}}\n}}\n"
    )
}

fn kernel(name: &str, function: &Function, slots: &[u32]) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let type_name: String = name.split('_').filter(|word| !word.is_empty()).map(capitalised).collect();
    let (mut fields, mut visits) = (String::new(), String::new());
    let mut arguments = String::from(if function.updates() { ", *output" } else { "" });
    for parameter in &function.parameters {
        let (field, Passing::Resource(resource)) = (&parameter.name, &parameter.passing) else { continue };
        fields += &format!("/// The argument of that name.\npub {field}: &'a {resource}<'a>,\n");
        visits += &format!("self.{field}.for_each_binding(visit);\n");
        arguments += &format!(", self.{field}");
    }
    let output = text(&function.output);
    format!(
        "/// [`{name}`] with its resources.\npub struct {type_name}<'a> {{\n{fields}}}\n\
         impl Resource for {type_name}<'_> {{\n\
         fn for_each_binding<'s>(&'s self, visit: &mut dyn FnMut(Binding<'s>)) {{\n{visits}}}\n}}\n\
         impl Kernel for {type_name}<'_> {{\ntype Output = {output};\nconst ENTRY_POINT: &'static str = \"{name}\";\n\
         const SLOTS: &'static [u32] = &{slots:?};\n\
         #[inline(always)]\nfn call(&self, id: u32, output: &mut {output}) {{ *output = {name}(id{arguments}); }}\n}}\n"
    )
}

/// Makes rustc check that every struct in a buffer is laid out as WGSL lays it out.
fn layout_assertions(module: &Module) -> Result<String, Error> {
    let mut pending: Vec<_> = module.global_variables.iter().map(|(_, global)| global.ty).collect();
    let mut assertions = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        match &module.types[ty].inner {
            TypeInner::Array { base, .. } => {
                if matches!(module.types[*base].inner, TypeInner::Vector { size: VectorSize::Tri, .. }) {
                    return Err(Error::Invalid(
                        "3-vectors in a buffer lie 16 bytes apart: use Vec4".to_owned(),
                    ));
                }
                pending.push(*base);
            }
            TypeInner::Struct { members, span } => {
                let name = module.types[ty].name.as_deref().unwrap_or_default();
                assertions.insert(format!("size_of::<{name}>() == {span}"));
                for member in members {
                    let field = member.name.as_deref().unwrap_or_default().trim_end_matches('_');
                    assertions.insert(format!("core::mem::offset_of!({name}, {field}) == {}", member.offset));
                    pending.push(member.ty);
                }
            }
            _ => {}
        }
    }
    Ok(assertions
        .iter()
        .map(|check| format!("const _: () = assert!({check}, \"a GPU needs {check}\");\n"))
        .collect())
}
