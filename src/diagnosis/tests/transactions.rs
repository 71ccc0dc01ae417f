//! Sessions that wait for an idle transaction, and the slow servers and batches that look like them.

use super::scene::{BRIEF, Scene, YOUNG};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, Loan, Product, Session, State, Statement, Text, Transaction};

fn in_a_session(loan: &mut Loan, id: i64, sql: &str, is_running: bool) {
    let (product, statement) = (Product::Postgresql, Statement::read(sql, Product::Postgresql));
    let session =
        Session { product, id: Some(id), serial: None, transaction: Transaction::Open, is_running, statement };
    (loan.session, loan.peer) = (Some(Box::new(session)), Text::endpoint("db", 5432));
}

/// Thread 0 sleeps in a transaction after `last`. Threads 1 to 3 are running `theirs`, and thread 4 waits for the pool.
fn scene(last: &str, theirs: &str) -> Scene {
    let scene = (0..4).fold(Scene::new(5, &[4]), |scene, thread| scene.lends(0, &[thread])).waits(4, 0, true);
    let scene = (1..4).fold(scene.does(0, Activity::Sleeping), |scene, thread| scene.reads(thread, 0));
    scene.with(|scene| {
        for (loan, id) in scene.pools[0].loans.iter_mut().zip(1..) {
            in_a_session(loan, id, if id == 1 { last } else { theirs }, id > 1);
        }
    })
}

pub fn behind_a_transaction(last: &str) -> Scene {
    scene(last, "update stock set n = 2")
}

fn with_room(scene: Scene) -> Scene {
    scene.with(|scene| scene.pools[0].capacity = Some(9)).with(|scene| {
        scene.pools[0].waiters.clear();
        (scene.threads[4].wait, scene.threads[4].activity) = (None, Activity::Idle);
    })
}

#[test]
fn the_statements_say_whether_an_idle_transaction_is_the_cause() {
    assert_eq!(behind_a_transaction("select 1 from stock for update").verdict(), IdleInTransaction);
    assert_eq!(behind_a_transaction("insert into audit values (1)").verdict(), IdleInTransaction);
    assert_eq!(behind_a_transaction("select n from stock").verdict(), HoldersStalled);
    assert_eq!(scene("update stock set n = 1", "select n from stock").verdict(), HolderBlockedOnIo);
}

#[test]
fn it_takes_an_open_transaction_on_the_same_server() {
    let change = |change: fn(&mut Loan)| {
        behind_a_transaction("delete from stock").with(|scene| change(&mut scene.pools[0].loans[0])).verdict()
    };
    assert_eq!(change(|loan| loan.peer = Text::endpoint("other", 5432)), HolderBlockedOnIo);
    assert_eq!(change(|loan| loan.session.as_mut().unwrap().transaction = Transaction::Failed), HolderBlockedOnIo);
    assert_eq!(change(|loan| loan.unused = YOUNG), HolderBlockedOnIo);
}

#[test]
fn batches_that_pause_between_statements_are_well_but_one_that_is_parked_for_good_is_not() {
    let batches = with_room(behind_a_transaction("update stock set n = 1"));
    assert_eq!(batches.verdict(), Healthy);
    let parked = batches.does(0, Activity::Waiting).with(|scene| scene.threads[0].state = State::Waiting);
    assert_eq!(parked.verdict(), IdleInTransaction);
    assert_eq!(
        parked.with(|scene| scene.pools[0].loans[1..].iter_mut().for_each(|it| it.age = BRIEF)).verdict(),
        Healthy
    );
}
