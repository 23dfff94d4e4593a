//! The types and helpers that the language cases import.

use std::ops::{Add, AddAssign, Mul, Neg};

use granum::prelude::*;

#[derive(Clone, Copy, Debug, Portable, Element)]
pub struct Point {
    pub x: i64,
    pub y: i64,
}

#[portable]
impl Point {
    pub const ORIGIN: Self = Self { x: 0, y: 0 };

    pub fn new(x: i64, y: i64) -> Self {
        Self { x, y }
    }

    pub fn shift(&mut self, step: i64) -> i64 {
        self.x += step;
        self.y -= step;
        self.x
    }

    pub fn y_mut(&mut self) -> &mut i64 {
        &mut self.y
    }

    pub fn mirrored(mut self) -> Self {
        std::mem::swap(&mut self.x, &mut self.y);
        self
    }
}

#[portable]
impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[portable]
impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[portable]
impl Mul<Point> for i64 {
    type Output = Point;

    fn mul(self, point: Point) -> Point {
        Point::new(self * point.x, self * point.y)
    }
}

#[portable]
impl Neg for Point {
    type Output = Self;

    fn neg(self) -> Self {
        -1 * self
    }
}

/// It ignores `y`, so a comparison field by field would show.
#[portable]
impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        self.x == other.x
    }
}

#[derive(Clone, Copy, Portable)]
pub enum Shape {
    Empty,
    Square(i64),
    Frame { corner: Point, sides: [i64; 2] },
}

#[portable]
pub fn shape_of(n: i64) -> Shape {
    match n % 3 {
        0 => Shape::Empty,
        1 => Shape::Square(n),
        _ => Shape::Frame { corner: Point::new(n, -n), sides: [n, 2] },
    }
}

#[portable]
impl Shape {
    pub fn area(&self) -> i64 {
        match self {
            Self::Empty => 0,
            Self::Square(side) => side * side,
            Self::Frame { sides: [width, height], .. } => width * height,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Portable)]
pub enum Side {
    Left = -3,
    Middle,
    Right = 300,
}

/// Appends `digit` to `log` and returns it, which records the order of evaluation.
#[portable]
pub fn note(log: &mut i64, digit: i64) -> i64 {
    *log = *log * 10 + digit;
    digit
}
