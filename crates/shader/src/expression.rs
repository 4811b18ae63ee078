//! Prints expressions.

use syn::{BinOp, Block, Expr, ExprCall, ExprIf, ExprMethodCall, ExprPath, ExprStruct, Lit, Stmt, UnOp};

use crate::builtins;
use crate::declarations::{Function, Passing, ResourceField, Storage, refuse, text};
use crate::printer::{Printer, Variable};

pub fn only_expression(block: &Block) -> Option<&Expr> {
    if let [Stmt::Expr(expression, None)] = &block.stmts[..] { Some(expression) } else { None }
}

/// Whether `expression` is made of bare literals alone. Rust then takes its type from later use, or
/// else makes it `i32` or `f64`; WGSL cannot know which.
pub fn has_open_type(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_)) && literal.lit.suffix().is_empty()
        }
        Expr::Unary(unary) => has_open_type(&unary.expr),
        Expr::Paren(inner) => has_open_type(&inner.expr),
        Expr::Repeat(repeat) => has_open_type(&repeat.expr),
        Expr::Array(array) => array.elems.iter().all(has_open_type),
        Expr::Block(inner) => only_expression(&inner.block).is_some_and(has_open_type),
        Expr::If(choice) => {
            only_expression(&choice.then_branch).is_some_and(has_open_type)
                && choice.else_branch.as_ref().is_some_and(|(_, otherwise)| has_open_type(otherwise))
        }
        Expr::Binary(binary) => {
            has_open_type(&binary.left)
                && (matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_)) || has_open_type(&binary.right))
        }
        _ => false,
    }
}

fn fill(template: &str, arguments: &[String]) -> String {
    let filled = template.replace("$*", &arguments.join(", "));
    arguments
        .iter()
        .enumerate()
        .fold(filled, |filled, (i, argument)| filled.replace(&format!("${i}"), argument))
}

impl<'a> Printer<'a> {
    pub fn expression(&self, expression: &Expr) -> syn::Result<String> {
        Ok(match expression {
            Expr::Lit(literal) => match (&literal.lit, literal.lit.suffix()) {
                (Lit::Int(int), "") => int.base10_digits().to_owned(),
                (Lit::Int(int), suffix @ ("u32" | "i32" | "f32")) => {
                    format!("{}{}", int.base10_digits(), &suffix[..1])
                }
                (Lit::Float(float), "" | "f32") => format!("{}f", float.base10_digits()),
                (Lit::Bool(flag), _) => flag.value.to_string(),
                _ => return refuse(literal, "literals are u32, i32, f32 or bool"),
            },
            Expr::Path(path) => match self.variable(expression) {
                Some(Variable::Value(name)) => name,
                Some(Variable::Mutable(name) | Variable::Stored(name)) => format!("(*{name})"),
                Some(Variable::Resource(_)) => {
                    return refuse(path, "a resource can only be passed on or read from");
                }
                None => Self::constant(path)?,
            },
            Expr::Paren(inner) => self.expression(&inner.expr)?,
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.expression(&reference.expr)?
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.expression(&unary.expr)?,
            Expr::Unary(unary) => format!("({}{})", text(&unary.op), self.expression(&unary.expr)?),
            Expr::Binary(binary)
                if has_open_type(expression)
                    && text(&binary.op).starts_with(['<', '>', '=', '!'])
                    && !matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_)) =>
            {
                return refuse(binary, "give one side a type: Rust would compare these as i32 or f64");
            }
            Expr::Binary(binary) => {
                let (left, right) = (self.expression(&binary.left)?, self.expression(&binary.right)?);
                format!("({left} {} {right})", text(&binary.op))
            }
            Expr::Cast(cast) if has_open_type(&cast.expr) => {
                return refuse(cast, "write the literal with a suffix");
            }
            Expr::Cast(cast) => format!("{}({})", self.ty(&cast.ty)?, self.expression(&cast.expr)?),
            Expr::Index(index) => {
                let place = match &*index.index {
                    Expr::Cast(cast) if text(&cast.ty) == "usize" => self.expression(&cast.expr)?,
                    other => self.expression(other)?,
                };
                match self.resource_field(&index.expr) {
                    Some((name, ResourceField { storage: Storage::Paged, .. })) => format!("{name}({place})"),
                    _ => format!("{}[{place}]", self.expression(&index.expr)?),
                }
            }
            Expr::Field(field) => match self.resource_field(expression) {
                Some((name, _)) => name,
                None => format!(
                    "{}.{}",
                    self.expression(&field.base)?,
                    builtins::field_name(&text(&field.member))
                ),
            },
            Expr::Array(array) => format!("array({})", self.expressions(&array.elems)?.join(", ")),
            Expr::Struct(literal) if literal.rest.is_none() => self.struct_literal(literal)?,
            Expr::Block(block) => match only_expression(&block.block) {
                Some(only) => self.expression(only)?,
                None => return refuse(block, "a block with statements needs `let name: Type = { … }`"),
            },
            Expr::If(choice) => self.select(choice)?,
            Expr::Call(call) => self.function_call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            _ => return refuse(expression, "this expression is not in the kernel subset"),
        })
    }

    fn expressions<'e>(&self, list: impl IntoIterator<Item = &'e Expr>) -> syn::Result<Vec<String>> {
        list.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn constant(path: &ExprPath) -> syn::Result<String> {
        let names: Vec<_> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let printed = match &names[..] {
            [name] => Some(format!("c_{name}")),
            [ty, name] => builtins::associated_constant(ty, name),
            _ => None,
        };
        printed.map_or_else(|| refuse(path, "this constant is not in the kernel subset"), Ok)
    }

    /// The global name and the declaration of the resource field that `expression` reads, if it does.
    pub fn resource_field(&self, expression: &Expr) -> Option<(String, &'a ResourceField<'a>)> {
        let Expr::Field(access) = expression else { return None };
        let resource = match (self.variable(&access.base), self.resource_field(&access.base)) {
            (Some(Variable::Resource(resource)), _) => resource,
            (_, Some((_, ResourceField { storage: Storage::Resource(resource), .. }))) => resource.clone(),
            _ => return None,
        };
        let field =
            self.declarations.resources[&resource].iter().find(|field| field.name == text(&access.member))?;
        Some((format!("{resource}_{}", field.name), field))
    }

    /// Whether `expression` may call a kernel function that `matters`. It goes by name, and errs towards yes.
    fn calls(&self, expression: &Expr, matters: impl Fn(&Function) -> bool) -> bool {
        let code = text(expression).replace("Self ::", &format!("{} ::", self.self_type));
        let mut functions = self.declarations.functions.iter().filter(|(_, function)| matters(function));
        functions.any(|(key, _)| {
            let call = format!("{} (", key.trim_start_matches('.').replace("::", " :: "));
            code.match_indices(&call)
                .any(|(at, _)| !code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
        })
    }

    pub fn has_effects(&self, expression: &Expr) -> bool {
        self.calls(expression, |function| function.parameters.iter().any(|p| p.passing == Passing::Pointer))
    }

    /// WGSL's `select` evaluates both arms, so they must be cheap and change nothing.
    fn select(&self, choice: &ExprIf) -> syn::Result<String> {
        let is_plain = |arm: &Expr| !self.calls(arm, |_| true);
        match (only_expression(&choice.then_branch), &choice.else_branch) {
            (Some(yes), Some((_, no)))
                if is_plain(yes) && is_plain(no) && !self.has_effects(&choice.cond) =>
            {
                Ok(format!("select({})", self.expressions([&**no, yes, &*choice.cond])?.join(", ")))
            }
            _ => refuse(choice, "an `if` with statements or calls needs `let name: Type = if …`"),
        }
    }

    fn struct_literal(&self, literal: &ExprStruct) -> syn::Result<String> {
        let name = text(&literal.path).replace("Self", &self.self_type);
        let Some(order) = self.declarations.structs.get(&name) else {
            return refuse(literal, "this is not a kernel struct");
        };
        if literal.fields.iter().any(|field| self.has_effects(&field.expr)) {
            return refuse(
                literal,
                "fields are reordered, so make calls that take `&mut` before the literal",
            );
        }
        let value = |name: &String| literal.fields.iter().find(|field| text(&field.member) == *name);
        let values = self.expressions(order.iter().filter_map(value).map(|field| &field.expr))?;
        Ok(format!("{name}({})", values.join(", ")))
    }

    fn function_call(&self, call: &ExprCall) -> syn::Result<String> {
        let key = text(&call.func).replace(' ', "").replace("Self::", &format!("{}::", self.self_type));
        if let Some(function) = self.declarations.functions.get(&key) {
            return self.kernel_call(function, &call.args);
        }
        match key.split_once("::").and_then(|(ty, name)| builtins::associated_function(ty, name)) {
            Some(template) => Ok(fill(&template, &self.expressions(&call.args)?)),
            None => refuse(call, "this is not a kernel function"),
        }
    }

    fn method_call(&self, call: &ExprMethodCall) -> syn::Result<String> {
        let arguments = std::iter::once(&*call.receiver).chain(&call.args);
        if let Some(method) = self.declarations.functions.get(&format!(".{}", call.method)) {
            return self.kernel_call(method, arguments);
        }
        match builtins::method(&call.method.to_string()) {
            Some(template) => Ok(fill(&template, &self.expressions(arguments)?)),
            None => {
                refuse(&call.method, &format!("`{}` has no WGSL form with the same meaning", call.method))
            }
        }
    }

    fn kernel_call<'e>(
        &self,
        function: &Function,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) -> syn::Result<String> {
        let mut printed = Vec::new();
        for (argument, parameter) in arguments.into_iter().zip(&function.parameters) {
            match parameter.passing {
                Passing::Resource(_) => {}
                Passing::Value => printed.push(self.expression(argument)?),
                Passing::Pointer => {
                    let place =
                        if let Expr::Reference(reference) = argument { &reference.expr } else { argument };
                    // naga validates a pointer to a field, then panics while writing SPIR-V.
                    if self.variable(place).is_none() {
                        return refuse(
                            argument,
                            "pass `&mut` to a whole variable, not to a field or an element",
                        );
                    }
                    printed.push(format!("&{}", self.expression(place)?));
                }
            }
        }
        Ok(format!("{}({})", function.wgsl_name, printed.join(", ")))
    }
}
