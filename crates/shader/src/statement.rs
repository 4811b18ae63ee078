//! Prints blocks and statements.

use syn::{Block, Expr, ExprBinary, ExprForLoop, ExprMatch, Local, Pat, RangeLimits, Stmt};

use crate::declarations::{refuse, text};
use crate::expression::has_open_type;
use crate::printer::{Printer, Variable};

/// Where the value of a block goes, since WGSL blocks have none.
#[derive(Clone)]
pub enum Sink {
    Discard,
    Return,
    Assign(String),
}

fn is_compound_assignment(binary: &ExprBinary) -> bool {
    let operator = text(&binary.op);
    operator.ends_with('=') && !matches!(&*operator, "==" | "!=" | "<=" | ">=")
}

impl Printer<'_> {
    pub fn block(&mut self, block: &Block, sink: &Sink) -> syn::Result<()> {
        self.output += "{\n";
        self.scoped(|printer| {
            block.stmts.iter().enumerate().try_for_each(|(index, statement)| match statement {
                Stmt::Local(local) => printer.local(local),
                Stmt::Expr(last, None) if index + 1 == block.stmts.len() => printer.statement(last, sink),
                Stmt::Expr(expression, _) => printer.statement(expression, &Sink::Discard),
                Stmt::Macro(call) if text(&call.mac.path).starts_with("debug_assert") => Ok(()),
                _ => refuse(statement, "this statement is not in the kernel subset"),
            })
        })?;
        self.output += "}\n";
        Ok(())
    }

    /// Whether `place` lies in a storage buffer.
    fn is_stored(&self, place: &Expr) -> bool {
        match place {
            Expr::Index(index) => self.resource_field(&index.expr).is_some() || self.is_stored(&index.expr),
            Expr::Field(field) => self.is_stored(&field.base),
            _ => matches!(self.variable(place), Some(Variable::Stored(_))),
        }
    }

    fn local(&mut self, local: &Local) -> syn::Result<()> {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(self.ty(&typed.ty)?)),
            pattern => (pattern, None),
        };
        let (Pat::Ident(pattern), Some(init)) =
            (pattern, local.init.as_ref().filter(|init| init.diverge.is_none()))
        else {
            return refuse(local, "write `let name = value`: kernels have no patterns");
        };
        let (value, name) = (&*init.expr, self.fresh(&pattern.ident.to_string()));
        let mut variable = Variable::Value(name.clone());
        match (value, ty) {
            (_, None) if has_open_type(value) => {
                return refuse(local, "give this number a type, as in `0u32`");
            }
            _ if matches!(self.variable(value), Some(Variable::Mutable(_))) => {
                return refuse(local, "a `&mut` cannot be bound to a second name");
            }
            (Expr::Reference(to), _) if self.is_stored(&to.expr) && pattern.mutability.is_none() => {
                self.line(local, &format!("let {name} = &{};", self.expression(value)?));
                variable = Variable::Stored(name);
            }
            (Expr::If(_) | Expr::Match(_) | Expr::Block(_), Some(ty)) => {
                self.line(local, &format!("var {name}: {ty};"));
                self.statement(value, &Sink::Assign(name))?;
            }
            (Expr::Repeat(repeat), _) => {
                let element = match &*self.expression(&repeat.expr)? {
                    "0u" => "u32",
                    "0i" => "i32",
                    "0f" | "0.0f" => "f32",
                    _ => return refuse(local, "an array is filled with `0u32`, `0i32` or `0f32`"),
                };
                self.line(
                    local,
                    &format!("var {name}: array<{element}, {}>;", self.expression(&repeat.len)?),
                );
            }
            (_, ty) => {
                let keyword = if pattern.mutability.is_some() { "var" } else { "let" };
                let annotation = ty.map_or(String::new(), |ty| format!(": {ty}"));
                self.line(local, &format!("{keyword} {name}{annotation} = {};", self.expression(value)?));
            }
        }
        self.bind(pattern.ident.to_string(), variable);
        Ok(())
    }

    fn statement(&mut self, statement: &Expr, sink: &Sink) -> syn::Result<()> {
        let code = match statement {
            Expr::Block(inner) if inner.label.is_none() => return self.block(&inner.block, sink),
            Expr::If(choice) => {
                self.line(statement, &format!("if {}", self.expression(&choice.cond)?));
                self.block(&choice.then_branch, sink)?;
                let Some((_, otherwise)) = &choice.else_branch else { return Ok(()) };
                self.output += "else ";
                return self.statement(otherwise, sink);
            }
            Expr::Match(choice) => return self.match_chain(choice, sink),
            Expr::Loop(repeat) if repeat.label.is_none() => {
                self.output += "loop ";
                return self.block(&repeat.body, &Sink::Discard);
            }
            Expr::While(repeat) if repeat.label.is_none() => {
                self.line(statement, &format!("while {}", self.expression(&repeat.cond)?));
                return self.block(&repeat.body, &Sink::Discard);
            }
            Expr::ForLoop(repeat) if repeat.label.is_none() => return self.for_loop(repeat),
            Expr::Break(exit) if exit.label.is_none() && exit.expr.is_none() => "break;".to_owned(),
            Expr::Continue(skip) if skip.label.is_none() => "continue;".to_owned(),
            Expr::Return(exit) => match &exit.expr {
                Some(value) => return self.statement(value, &Sink::Return),
                None => "return;".to_owned(),
            },
            Expr::Assign(assign) => self.assignment(&assign.left, "=", &assign.right)?,
            Expr::Binary(binary) if is_compound_assignment(binary) => {
                self.assignment(&binary.left, &text(&binary.op), &binary.right)?
            }
            _ => match (sink, self.expression(statement)?) {
                (Sink::Discard, value) => format!("{value};"),
                (Sink::Return, value) => format!("return {value};"),
                (Sink::Assign(name), value) => format!("{name} = {value};"),
            },
        };
        self.line(statement, &code);
        Ok(())
    }

    fn assignment(&self, place: &Expr, operator: &str, value: &Expr) -> syn::Result<String> {
        let (left, right) = (self.expression(place)?, self.expression(value)?);
        match (self.has_effects(place), self.has_effects(value)) {
            (true, _) => refuse(place, "make calls that take `&mut` before the assignment"),
            // Rust evaluates the right side first, and WGSL the left.
            (false, true) => Ok(format!("{{ let value = {right}; {left} {operator} value; }}")),
            (false, false) => Ok(format!("{left} {operator} {right};")),
        }
    }

    /// A chain of `if`s, because `break` inside a WGSL `switch` would leave the switch and not the loop.
    fn match_chain(&mut self, choice: &ExprMatch, sink: &Sink) -> syn::Result<()> {
        let subject = self.fresh("subject");
        self.line(choice, &format!("let {subject} = {};", self.expression(&choice.expr)?));
        for arm in &choice.arms {
            let expected = match &arm.pat {
                _ if arm.guard.is_some() => return refuse(arm, "kernels have no match guards"),
                Pat::Wild(_) => None,
                Pat::Lit(literal) => Some(self.expression(&Expr::Lit(literal.clone()))?),
                Pat::Ident(name) if text(name).starts_with(char::is_uppercase) => {
                    Some(format!("c_{}", name.ident))
                }
                pattern => return refuse(pattern, "match on literals, constants and `_` only"),
            };
            self.line(
                arm,
                &expected.as_ref().map_or("{".to_owned(), |value| format!("if {subject} == {value} {{")),
            );
            self.statement(&arm.body, sink)?;
            self.output += if expected.is_some() { "} else " } else { "}\n" };
        }
        Ok(())
    }

    fn for_loop(&mut self, repeat: &ExprForLoop) -> syn::Result<()> {
        let Expr::Range(range) = &*repeat.expr else { return refuse(&repeat.expr, "loop over a range only") };
        let (Some(start), Some(end), RangeLimits::HalfOpen(_)) = (&range.start, &range.end, range.limits)
        else {
            return refuse(range, "loop over `start..end` only");
        };
        let (counter, limit) = (self.fresh(&text(&repeat.pat)), self.fresh("end"));
        let (first, last) = (self.expression(start)?, self.expression(end)?);
        // The bound that has a type gives it to the other.
        let setup = match (has_open_type(start), has_open_type(end)) {
            (true, true) => return refuse(range, "give one bound a type, as in `0u32..4`"),
            (true, false) => format!("let {limit} = {last}; var {counter} = {limit}; {counter} = {first};"),
            (false, _) => format!("var {counter} = {first}; var {limit} = {counter}; {limit} = {last};"),
        };
        self.line(range, &format!("{setup} for (; {counter} < {limit}; {counter}++)"));
        self.scoped(|printer| {
            printer.bind(text(&repeat.pat), Variable::Value(counter));
            printer.block(&repeat.body, &Sink::Discard)
        })
    }
}
