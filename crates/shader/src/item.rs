//! Prints structs, resources, constants, functions and entry points.

use syn::{Block, File, Item, ItemStruct, Signature};

use crate::declarations::{Function, Passing, Storage, functions_of, key, refuse, text};
use crate::printer::{Printer, Variable};
use crate::statement::Sink;
use crate::{PAGES, builtins};

/// Threads in a workgroup; the glue passes it on to whoever dispatches.
pub const WORKGROUP_SIZE: u32 = 64;

impl Printer<'_> {
    pub fn file(mut self, file: &File) -> syn::Result<String> {
        for item in &file.items {
            let (self_type, functions) = functions_of(item);
            self.self_type = self_type;
            match item {
                Item::Use(_) => {}
                Item::Struct(item) if self.declarations.resources.contains_key(&text(&item.ident)) => {
                    self.resource(item)?;
                }
                Item::Struct(item) => self.structure(item)?,
                Item::Const(item) => {
                    let ty = if text(&item.ty) == "usize" { "u32".to_owned() } else { self.ty(&item.ty)? };
                    self.line(
                        &item.ident,
                        &format!("const c_{}: {ty} = {};", item.ident, self.expression(&item.expr)?),
                    );
                }
                Item::Impl(block) if block.trait_.is_some() => return refuse(item, "kernels have no traits"),
                Item::Fn(_) | Item::Impl(_) => {
                    functions.into_iter().try_for_each(|(signature, body)| self.function(signature, body))?;
                }
                _ => return refuse(item, "this item is not in the kernel subset"),
            }
        }
        Ok(self.output)
    }

    fn structure(&mut self, item: &ItemStruct) -> syn::Result<()> {
        let mut fields = Vec::new();
        for field in &item.fields {
            let Some(name) = &field.ident else { return refuse(field, "name the fields") };
            fields.push(format!("{}: {}", builtins::field_name(&name.to_string()), self.ty(&field.ty)?));
        }
        self.line(&item.ident, &format!("struct {} {{ {} }}", item.ident, fields.join(", ")));
        Ok(())
    }

    fn resource(&mut self, item: &ItemStruct) -> syn::Result<()> {
        for field in &self.declarations.resources[&text(&item.ident)] {
            let (name, binding) = (format!("{}_{}", item.ident, field.name), field.binding);
            let global = |binding: u32, rest: String| format!("@group(0) @binding({binding}) var{rest};");
            let code = match &field.storage {
                Storage::Resource(_) => continue,
                Storage::Slice(ty) => global(binding, format!("<storage> {name}: array<{}>", self.ty(ty)?)),
                Storage::Uniform(ty) => global(binding, format!("<uniform> {name}: {}", self.ty(ty)?)),
                Storage::Paged => {
                    let page =
                        |page| global(binding + page, format!("<storage> {name}_page{page}_: array<u32>"));
                    let case = |page| format!("case {page}u: {{ return {name}_page{page}_[place]; }}");
                    format!(
                        "{} fn {name}(index: u32) -> u32 {{ let place = index & ((1u << page_shift) - 1u); \
                         switch index >> page_shift {{ {} default: {{ return {name}_page0_[place]; }} }} }}",
                        (0..PAGES).map(page).collect::<String>(),
                        (1..PAGES).map(case).collect::<String>(),
                    )
                }
            };
            self.line(&item.ident, &code);
        }
        Ok(())
    }

    fn function(&mut self, signature: &Signature, body: &Block) -> syn::Result<()> {
        let function = &self.declarations.functions[&key(signature, &self.self_type)];
        let (arrow, sink) = match function.output {
            Some(ty) => (format!("-> {}", self.ty(ty)?), Sink::Return),
            None => (String::new(), Sink::Discard),
        };
        self.scoped(|printer| {
            let (mut parameters, mut copies) = (Vec::new(), String::new());
            for parameter in &function.parameters {
                let mut name = printer.fresh(&parameter.name);
                if !matches!(parameter.passing, Passing::Resource(_)) {
                    parameters.push(format!("{name}: {}", printer.ty(parameter.ty)?));
                }
                if parameter.mutable {
                    let given = std::mem::replace(&mut name, printer.fresh(&parameter.name));
                    copies += &format!("var {name} = {given}; ");
                }
                let variable = match &parameter.passing {
                    Passing::Value => Variable::Value(name),
                    Passing::Pointer => Variable::Mutable(name),
                    Passing::Resource(resource) => Variable::Resource(resource.clone()),
                };
                printer.bind(parameter.name.clone(), variable);
            }
            let head = format!("fn {}({}) {arrow} {{ {copies}", function.wgsl_name, parameters.join(", "));
            printer.line(&signature.ident, &head);
            printer.block(body, &sink)
        })?;
        self.output += "}\n";
        if function.is_entry_point() { self.entry_point(signature, function) } else { Ok(()) }
    }

    fn entry_point(&mut self, signature: &Signature, function: &Function) -> syn::Result<()> {
        let (name, body) = (&signature.ident, &function.wgsl_name);
        let output = self.ty(function.output.expect("an entry point has an output"))?;
        let place = format!("{name}_output[dispatch.z + offset]");
        let last = if function.updates() { format!(", {place}") } else { String::new() };
        let code = format!(
            "@group(1) @binding(0) var<storage, read_write> {name}_output: array<{output}>; \
             @compute @workgroup_size({WORKGROUP_SIZE}) fn {name}(@builtin(global_invocation_id) thread: vec3u) \
             {{ if thread.x < dispatch.y {{ let offset = offset_of(thread.x); {place} = {body}(dispatch.x + offset{last}); }} }}"
        );
        self.line(name, &code);
        Ok(())
    }
}
