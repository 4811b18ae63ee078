//! The state that printing one file needs: the output, and the names in scope.

use std::collections::HashMap;

use syn::spanned::Spanned;
use syn::{Expr, Type};

use crate::builtins;
use crate::declarations::{Declarations, named, refuse};

/// What a Rust name stands for in WGSL.
#[derive(Clone)]
pub enum Variable {
    Value(String),
    /// A `&mut` parameter.
    Mutable(String),
    /// A `&` into a buffer, which WGSL should not copy either.
    Stored(String),
    Resource(String),
}

pub struct Printer<'a> {
    pub declarations: &'a Declarations<'a>,
    pub self_type: String,
    pub output: String,
    path: &'a str,
    scopes: Vec<HashMap<String, Variable>>,
    names_made: u32,
}

impl<'a> Printer<'a> {
    pub fn new(declarations: &'a Declarations<'a>, path: &'a str) -> Self {
        Self {
            declarations,
            path,
            self_type: String::new(),
            output: String::new(),
            scopes: vec![],
            names_made: 0,
        }
    }

    /// A WGSL name that is used nowhere else, since WGSL cannot shadow within a block.
    pub fn fresh(&mut self, hint: &str) -> String {
        self.names_made += 1;
        format!("v{}_{}", self.names_made, hint.trim_start_matches('_'))
    }

    pub fn scoped(&mut self, print: impl FnOnce(&mut Self) -> syn::Result<()>) -> syn::Result<()> {
        self.scopes.push(HashMap::new());
        let result = print(self);
        self.scopes.pop();
        result
    }

    pub fn bind(&mut self, name: String, variable: Variable) {
        self.scopes.last_mut().expect("names are bound inside functions").insert(name, variable);
    }

    /// The variable that `expression` names, if it is a bare name.
    pub fn variable(&self, expression: &Expr) -> Option<Variable> {
        let Expr::Path(path) = expression else { return None };
        let name = path.path.get_ident()?.to_string();
        self.scopes.iter().rev().find_map(|scope| scope.get(&name).cloned())
    }

    pub fn line(&mut self, origin: &impl Spanned, code: &str) {
        self.output += &format!("{code} // {}:{}\n", self.path, origin.span().start().line);
    }

    pub fn ty(&self, ty: &Type) -> syn::Result<String> {
        match ty {
            Type::Array(array) => {
                Ok(format!("array<{}, {}>", self.ty(&array.elem)?, self.expression(&array.len)?))
            }
            Type::Reference(to) if to.mutability.is_some() => {
                Ok(format!("ptr<function, {}>", self.ty(&to.elem)?))
            }
            Type::Reference(to) => self.ty(&to.elem),
            _ => match named(ty, &self.self_type) {
                Some(name) if self.declarations.structs.contains_key(&name) => Ok(name),
                name => match name.as_deref().and_then(builtins::type_name) {
                    Some(builtin) => Ok(builtin.to_owned()),
                    None => refuse(ty, "this type is not in the kernel subset"),
                },
            },
        }
    }
}
