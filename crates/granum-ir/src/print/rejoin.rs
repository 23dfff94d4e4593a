//! Extra barriers for OpenCL, where paths that hold different barriers meet.
//!
//! PoCL copies the code after such a meeting for each edge that leads there, and then sends all
//! threads down the edge that the first one takes. So no branch on which they may differ can be the
//! last thing before the meeting.

use crate::code::{Stmt, Target};

fn any(body: &[Stmt], test: &dyn Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|stmt| match stmt {
        Stmt::If(_, then, otherwise) => any(then, test) || any(otherwise, test),
        Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For(.., body) => any(body, test),
        other => test(other),
    })
}

fn has_barrier(body: &[Stmt]) -> bool {
    any(body, &|stmt| matches!(stmt, Stmt::Barrier))
}

fn jumps_to(body: &[Stmt], end: Target) -> bool {
    any(body, &|stmt| matches!(stmt, Stmt::Break(target) if *target == end))
}

/// Ends `body` in a barrier if it branches after its last one.
fn close(body: &mut Vec<Stmt>) {
    let is_straight = |stmt: &&Stmt| matches!(stmt, Stmt::Let(..) | Stmt::Store(..));
    match body.iter().rfind(|stmt| !is_straight(stmt)) {
        None | Some(Stmt::Barrier | Stmt::Break(_)) => {}
        Some(_) => body.push(Stmt::Barrier),
    }
}

/// `meetings` are the ends of the enclosing blocks that hold barriers. All threads jump there alike.
pub(super) fn add_barriers(body: &[Stmt], meetings: &[Target]) -> Vec<Stmt> {
    let mut added = Vec::new();
    for stmt in body {
        let stmt = match stmt {
            Stmt::If(condition, then, otherwise) => {
                let mut sides = [then, otherwise].map(|side| add_barriers(side, meetings));
                if sides.iter().any(|side| has_barrier(side)) {
                    sides.iter_mut().for_each(close);
                }
                let [then, otherwise] = sides;
                Stmt::If(*condition, then, otherwise)
            }
            Stmt::Block(end, body) => {
                let mut body = add_barriers(body, meetings);
                if has_barrier(&body) && jumps_to(&body, *end) {
                    body = add_barriers(&body, &[*end]);
                    close(&mut body);
                }
                Stmt::Block(*end, body)
            }
            Stmt::Loop(body) => Stmt::Loop(add_barriers(body, meetings)),
            Stmt::For(counter, start, end, body) => {
                Stmt::For(*counter, *start, *end, add_barriers(body, meetings))
            }
            Stmt::Break(end) if meetings.contains(end) => {
                close(&mut added);
                stmt.clone()
            }
            _ => stmt.clone(),
        };
        added.push(stmt);
    }
    added
}
