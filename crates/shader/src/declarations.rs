//! What the kernel files declare, gathered before any body is printed.

use std::collections::{BTreeMap, HashMap};

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, File, FnArg, ImplItem, Item, ItemStruct, Pat, ReturnType, Signature, Type};

use crate::{PAGES, builtins};

pub fn refuse<T>(at: &impl Spanned, cause: &str) -> syn::Result<T> {
    Err(syn::Error::new(at.span(), cause))
}

pub fn text(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// The last name in a type's path, with `Self` resolved.
pub fn named(ty: &Type, self_type: &str) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    let name = path.path.segments.last()?.ident.to_string();
    Some(if name == "Self" { self_type.to_owned() } else { name })
}

/// How an argument reaches a WGSL function.
#[derive(Clone, PartialEq)]
pub enum Passing {
    Value,
    Pointer,
    /// Not at all: the resource of this name is global.
    Resource(String),
}

pub struct Parameter<'a> {
    pub name: String,
    pub mutable: bool,
    pub ty: &'a Type,
    pub passing: Passing,
}

pub struct Function<'a> {
    pub wgsl_name: String,
    pub parameters: Vec<Parameter<'a>>,
    pub output: Option<&'a Type>,
}

impl Function<'_> {
    /// Whether the second parameter is the output of an earlier run.
    pub fn updates(&self) -> bool {
        self.parameters.get(1).is_some_and(|parameter| parameter.name == "last")
    }

    pub fn is_entry_point(&self) -> bool {
        let [id, rest @ ..] = &self.parameters[..] else { return false };
        let resources = &rest[usize::from(self.updates())..];
        let is_resource = |parameter: &Parameter| matches!(parameter.passing, Passing::Resource(_));
        id.name == "id" && text(id.ty) == "u32" && self.output.is_some() && resources.iter().all(is_resource)
    }
}

pub enum Storage<'a> {
    Slice(&'a Type),
    Paged,
    Uniform(&'a Type),
    Resource(String),
}

pub struct ResourceField<'a> {
    pub name: String,
    pub storage: Storage<'a>,
    pub binding: u32,
}

#[derive(Default)]
pub struct Declarations<'a> {
    /// Plain structs, with their fields in order.
    pub structs: HashMap<String, Vec<String>>,
    pub resources: BTreeMap<String, Vec<ResourceField<'a>>>,
    /// By [`key`].
    pub functions: BTreeMap<String, Function<'a>>,
    next_binding: u32,
}

/// A method is known by its name alone, since the type of a receiver is not; others by their path.
pub fn key(signature: &Signature, self_type: &str) -> String {
    match (signature.receiver(), self_type) {
        (Some(_), _) => format!(".{}", signature.ident),
        (None, "") => signature.ident.to_string(),
        (None, _) => format!("{self_type}::{}", signature.ident),
    }
}

/// The functions of an item, and the type that they belong to, if any.
pub fn functions_of(item: &Item) -> (String, Vec<(&Signature, &Block)>) {
    match item {
        Item::Fn(function) => (String::new(), vec![(&function.sig, &*function.block)]),
        Item::Impl(block) => {
            let methods = block.items.iter().filter_map(|member| match member {
                ImplItem::Fn(method) => Some((&method.sig, &method.block)),
                _ => None,
            });
            (named(&block.self_ty, "").unwrap_or_default(), methods.collect())
        }
        _ => (String::new(), Vec::new()),
    }
}

impl<'a> Declarations<'a> {
    pub fn of_types(files: &'a [File]) -> Self {
        let mut declarations = Self::default();
        for item in files.iter().flat_map(|file| &file.items) {
            let Item::Struct(item) = item else { continue };
            if item.generics.lifetimes().next().is_some() {
                declarations.resources.insert(item.ident.to_string(), Vec::new());
            } else {
                let fields = item.fields.iter().map(|field| text(&field.ident)).collect();
                declarations.structs.insert(item.ident.to_string(), fields);
            }
        }
        declarations
    }

    pub fn add_members(&mut self, file: &'a File) -> syn::Result<()> {
        for item in &file.items {
            if let Item::Struct(item) = item
                && self.resources.contains_key(&item.ident.to_string())
            {
                self.add_resource_fields(item)?;
            }
            let (self_type, functions) = functions_of(item);
            for (signature, _) in functions {
                self.add_function(signature, &self_type)?;
            }
        }
        Ok(())
    }

    fn resource_named(&self, ty: &Type, self_type: &str) -> Option<String> {
        let ty = if let Type::Reference(reference) = ty { &reference.elem } else { ty };
        named(ty, self_type).filter(|name| self.resources.contains_key(name))
    }

    fn add_resource_fields(&mut self, item: &'a ItemStruct) -> syn::Result<()> {
        let mut fields = Vec::new();
        for field in &item.fields {
            let storage = match (&field.ty, self.resource_named(&field.ty, "")) {
                (_, Some(resource)) => Storage::Resource(resource),
                (Type::Reference(reference), _) => match (&*reference.elem, reference.mutability) {
                    (Type::Slice(slice), None) => Storage::Slice(&slice.elem),
                    _ => {
                        return refuse(field, "a resource may borrow only shared slices and other resources");
                    }
                },
                (ty, _) if named(ty, "").as_deref() == Some("Paged") => Storage::Paged,
                (ty, _) => Storage::Uniform(ty),
            };
            let binding = self.next_binding;
            self.next_binding += if matches!(storage, Storage::Paged) { PAGES } else { 1 };
            fields.push(ResourceField { name: text(&field.ident), storage, binding });
        }
        self.resources.insert(item.ident.to_string(), fields);
        Ok(())
    }

    fn add_function(&mut self, signature: &'a Signature, self_type: &str) -> syn::Result<()> {
        if !signature.generics.params.is_empty() {
            return refuse(&signature.generics, "kernels have no generics");
        }
        let parameters = signature.inputs.iter().map(|input| self.parameter(input, self_type));
        let function = Function {
            wgsl_name: format!("f{self_type}_{}", signature.ident),
            parameters: parameters.collect::<syn::Result<_>>()?,
            output: if let ReturnType::Type(_, ty) = &signature.output { Some(ty) } else { None },
        };
        let hides_builtin =
            signature.receiver().is_some() && builtins::method(&text(&signature.ident)).is_some();
        if hides_builtin || self.functions.insert(key(signature, self_type), function).is_some() {
            return refuse(&signature.ident, "this name is taken: kernels share one namespace");
        }
        Ok(())
    }

    fn parameter(&self, input: &'a FnArg, self_type: &str) -> syn::Result<Parameter<'a>> {
        let (name, mutable, ty) = match input {
            FnArg::Receiver(own) => {
                ("self".to_owned(), own.reference.is_none() && own.mutability.is_some(), &*own.ty)
            }
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(name) => (name.ident.to_string(), name.mutability.is_some(), &*typed.ty),
                pattern => return refuse(pattern, "name the parameter: kernels have no patterns"),
            },
        };
        let passing = match (self.resource_named(ty, self_type), ty) {
            (Some(resource), _) => Passing::Resource(resource),
            (None, Type::Reference(reference)) if reference.mutability.is_some() => Passing::Pointer,
            _ => Passing::Value,
        };
        Ok(Parameter { name, mutable, ty, passing })
    }
}
