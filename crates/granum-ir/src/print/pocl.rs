//! Gives a team kernel one place of waiting when PoCL compiles it.
//!
//! Where paths with different barriers meet, PoCL 3.1 sends all threads the way that the first one
//! goes. So there the kernel is a loop around its barriers: a thread notes where it stopped, jumps
//! to the top, waits, and jumps back. What a thread keeps across a barrier is `volatile`, or PoCL may keep one copy for all.
//! Other drivers get plain barriers.

use std::collections::{HashMap, HashSet};

use super::{Dialect, Printer};
use crate::code::{Location, Op, Operand, Stmt, Var};

const IF_POCL: &str = "#ifdef POCL_DEVICE_ADDRESS_BITS";

/// Finds the variables that live across a barrier.
#[derive(Default)]
struct Lives {
    /// Counts the barriers so far, and the starts of loops that hold one.
    stretch: usize,
    first_seen: HashMap<Var, usize>,
    kept: HashSet<Var>,
}

fn has_barrier(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match stmt {
        Stmt::If(_, then, otherwise) => has_barrier(then) || has_barrier(otherwise),
        Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For(.., body) => has_barrier(body),
        other => matches!(other, Stmt::Barrier),
    })
}

impl Lives {
    fn note(&mut self, stmt: &Stmt) {
        let named = match *stmt {
            Stmt::Let(var, Op::Load(Location::Var(source, _))) => vec![var, source],
            Stmt::Let(var, _) | Stmt::Store(Location::Var(var, _), _) | Stmt::For(var, ..) => {
                vec![var]
            }
            _ => Vec::new(),
        };
        let read = stmt.operands().into_iter().filter_map(|operand| match operand {
            Operand::Var(_, var) => Some(var),
            Operand::Const(..) => None,
        });
        for var in read.chain(named) {
            if *self.first_seen.entry(var).or_insert(self.stretch) != self.stretch {
                self.kept.insert(var);
            }
        }
    }

    fn walk(&mut self, body: &[Stmt]) {
        for stmt in body {
            self.note(stmt);
            match stmt {
                Stmt::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|side| self.walk(side))
                }
                Stmt::Block(_, body) => self.walk(body),
                Stmt::Loop(body) | Stmt::For(.., body) => {
                    self.stretch += usize::from(has_barrier(body));
                    self.walk(body);
                    self.note(stmt);
                }
                Stmt::Barrier => self.stretch += 1,
                _ => {}
            }
        }
    }
}

impl Printer<'_> {
    pub(super) fn has_stops(&self) -> bool {
        (self.dialect, self.function.name) == (Dialect::OpenCl, crate::TEAM_ENTRY)
    }

    /// The variables to declare as `KEPT`, which this defines.
    pub(super) fn kept_variables(&mut self) -> HashSet<Var> {
        let mut lives = Lives::default();
        if self.has_stops() {
            lives.walk(&self.function.body);
            self.text.push_str(&format!(
                "{IF_POCL}\n#define KEPT volatile\n#else\n#define KEPT\n#endif\n"
            ));
        }
        lives.kept
    }

    /// The next barrier.
    pub(super) fn stop(&mut self) {
        self.stops += 1;
        self.line(&format!("WAIT({});", self.stops));
    }

    /// Prints what `body` prints, with the loop around it.
    pub(super) fn with_stops(&mut self, body: impl FnOnce(&mut Self)) {
        let before = std::mem::take(self.text);
        body(self);
        let body = std::mem::replace(self.text, before);
        let (barrier, end) = (Dialect::OpenCl.barrier(), self.stops + 1);
        let cases: String =
            (1..end).map(|stop| format!(" case {stop}: goto resume{stop};")).collect();
        // PoCL must not know that the threads agree, or it puts barriers of its own into loops.
        self.text.push_str(&format!(
            "\
{IF_POCL}
#define WAIT(here) stop = here; goto wait; resume##here:
    KEPT u32 stop = get_local_id(1);
    wait: {barrier};
    if (stop == {end}) return;
    {barrier};
    switch (stop) {{{cases} default: break; }}
#else
#define WAIT(here) {barrier}
#endif
{body}{IF_POCL}
    stop = {end}; goto wait;
#endif
"
        ));
    }
}
