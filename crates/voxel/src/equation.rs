//! Formulas in x, y and z, read from text.

use std::f64::consts::{E, PI, TAU};
use std::str::FromStr;

use glam::DVec3;

use crate::interval::{Binary, Interval, Unary};
use crate::{Error, Field};

const MOST_NESTING: u32 = 200;

const UNARY: [(&str, Unary); 10] = [
    ("abs", Unary::Abs),
    ("sqrt", Unary::Sqrt),
    ("exp", Unary::Exp),
    ("ln", Unary::Ln),
    ("log", Unary::Ln),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
    ("tan", Unary::Tan),
    ("atan", Unary::Atan),
    ("floor", Unary::Floor),
];
const BINARY: [(&str, Binary); 5] = [
    ("min", Binary::Min),
    ("max", Binary::Max),
    ("pow", Binary::Pow),
    ("mod", Binary::Mod),
    ("atan2", Binary::Atan2),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Number(f64),
    Coordinate(usize),
    Unary(Unary),
    Binary(Binary),
}

/// A formula such as `sqrt(x*x + y*y + z*z) - 0.8`. The solid is where it is not above zero.
///
/// It may use `+ - * / ^`, `pi`, `tau`, `e`, `abs`, `sqrt`, `exp`, `ln`, `sin`, `cos`, `tan`, `atan`, `floor`, `min`,
/// `max`, `pow`, `mod` and `atan2`. `a = b` and `a < b` stand for `a - b`.
#[derive(Clone, Debug, PartialEq)]
pub struct Equation {
    /// In postfix order.
    steps: Vec<Step>,
}

impl Equation {
    /// Runs the steps on a stack of `T`.
    fn run<T>(
        &self,
        leaf: impl Fn(Step) -> T,
        unary: impl Fn(Unary, &mut T),
        binary: impl Fn(Binary, &mut T, T),
    ) -> T {
        const BALANCED: &str = "the parser gave each step its arguments";
        let mut stack = Vec::new();
        for &step in &self.steps {
            match step {
                Step::Unary(operation) => unary(operation, stack.last_mut().expect(BALANCED)),
                Step::Binary(operation) => {
                    let right = stack.pop().expect(BALANCED);
                    binary(operation, stack.last_mut().expect(BALANCED), right);
                }
                _ => stack.push(leaf(step)),
            }
        }
        stack.pop().expect(BALANCED)
    }
}

impl Field for Equation {
    fn values(&self, points: &[DVec3]) -> Vec<f64> {
        self.run(
            |step| match step {
                Step::Coordinate(axis) => points.iter().map(|point| point[axis]).collect(),
                Step::Number(number) => vec![number; points.len()],
                _ => unreachable!("only leaves come here"),
            },
            |operation, values: &mut Vec<f64>| values.iter_mut().for_each(|it| *it = operation.of(*it)),
            |operation, left, right| left.iter_mut().zip(right).for_each(|(a, b)| *a = operation.of(*a, b)),
        )
    }

    fn range(&self, [min, max]: [DVec3; 2]) -> Interval {
        self.run(
            |step| match step {
                Step::Coordinate(axis) => [min[axis], max[axis]],
                Step::Number(number) => [number; 2],
                _ => unreachable!("only leaves come here"),
            },
            |operation, range| *range = operation.over(*range),
            |operation, left, right| *left = operation.over(*left, right),
        )
    }
}

impl FromStr for Equation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.to_lowercase().replace("**", "^").replace('−', "-");
        let mut parser = Parser { rest: &text, steps: Vec::new(), nesting: 0 };
        parser.sum()?;
        if ["<=", "<", "="].into_iter().any(|sign| parser.takes(sign)) {
            parser.sum()?;
            parser.push(Binary::Subtract);
        }
        if !parser.rest.trim().is_empty() {
            return Err(parser.expected("an operator such as *"));
        }
        Ok(Self { steps: parser.steps })
    }
}

struct Parser<'a> {
    rest: &'a str,
    steps: Vec<Step>,
    nesting: u32,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        Error::Equation(match String::from_iter(self.rest.trim().chars().take(12)) {
            rest if rest.is_empty() => format!("needs {what} at its end"),
            rest => format!("needs {what} at `{rest}`"),
        })
    }

    fn takes(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn needs(&mut self, sign: &str) -> Result<(), Error> {
        if self.takes(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    /// Adds an operation. Squares and whole powers get steps of their own, whose ranges are tighter.
    fn push(&mut self, operation: Binary) {
        if let [.., Step::Number(left), Step::Number(right)] = &mut self.steps[..] {
            let is_whole_power = operation == Binary::Pow && right.fract() == 0.0;
            *left = if is_whole_power { left.powf(*right) } else { operation.of(*left, *right) };
            self.steps.pop();
            return;
        }
        let unary = match (operation, &self.steps[..]) {
            (Binary::Pow, [.., Step::Number(power)]) if f64::from(*power as i32) == *power => {
                Some(*power as i32)
            }
            (Binary::Multiply, [.., Step::Coordinate(a), Step::Coordinate(b)]) if a == b => Some(2),
            _ => None,
        };
        self.steps.truncate(self.steps.len() - usize::from(unary.is_some()));
        self.steps.push(unary.map_or(Step::Binary(operation), |power| Step::Unary(Unary::Power(power))));
    }

    fn chain(
        &mut self,
        signs: [(&str, Binary); 2],
        part: fn(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        part(self)?;
        while let Some((_, operation)) = signs.into_iter().find(|(sign, _)| self.takes(sign)) {
            part(self)?;
            self.push(operation);
        }
        Ok(())
    }

    fn sum(&mut self) -> Result<(), Error> {
        self.chain([("+", Binary::Add), ("-", Binary::Subtract)], |parser| {
            parser.chain([("*", Binary::Multiply), ("/", Binary::Divide)], Self::factor)
        })
    }

    fn factor(&mut self) -> Result<(), Error> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(self.expected(&format!("no more than {MOST_NESTING} levels of nesting")));
        }
        if self.takes("-") {
            self.factor()?;
            match self.steps.last_mut() {
                Some(Step::Number(number)) => *number = -*number,
                _ => self.steps.push(Step::Unary(Unary::Negate)),
            }
        } else {
            self.takes("+");
            self.atom()?;
            if self.takes("^") {
                self.factor()?;
                self.push(Binary::Pow);
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Result<(), Error> {
        if self.takes("(") {
            self.sum()?;
            return self.needs(")");
        }
        let text = self.rest.trim_start();
        if text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            let parse = |length: usize| Some((text.get(..length)?.parse().ok()?, &text[length..]));
            let (number, rest) = (1..=64).rev().find_map(parse).ok_or_else(|| self.expected("a number"))?;
            self.steps.push(Step::Number(number));
            self.rest = rest;
            return Ok(());
        }
        let (name, rest) =
            text.split_at(text.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(text.len()));
        let unary = UNARY.iter().find(|known| known.0 == name).map(|known| Step::Unary(known.1));
        let binary = BINARY.iter().find(|known| known.0 == name).map(|known| Step::Binary(known.1));
        let coordinate = ["x", "y", "z"].iter().position(|&axis| axis == name).map(Step::Coordinate);
        let constant = [("pi", PI), ("tau", TAU), ("e", E)].into_iter().find(|known| known.0 == name);
        let step =
            unary.or(binary).or(coordinate).or(constant.map(|known| Step::Number(known.1))).ok_or_else(
                || {
                    let names =
                        Vec::from_iter(UNARY.iter().map(|known| known.0).chain(BINARY.map(|known| known.0)));
                    self.expected(&format!("a number, x, y, z, pi or a function ({})", names.join(", ")))
                },
            )?;
        self.rest = rest;
        self.call(step)
    }

    /// Adds `step` after the arguments that it takes.
    fn call(&mut self, step: Step) -> Result<(), Error> {
        if matches!(step, Step::Number(_) | Step::Coordinate(_)) {
            self.steps.push(step);
            return Ok(());
        }
        self.needs("(")?;
        self.sum()?;
        if let Step::Binary(operation) = step {
            self.needs(",")?;
            loop {
                self.sum()?;
                self.push(operation);
                if !(matches!(operation, Binary::Min | Binary::Max) && self.takes(",")) {
                    break;
                }
            }
        } else {
            self.steps.push(step);
        }
        self.needs(")")
    }
}
