//! Sessions that wait for an idle transaction, and the slow servers and batches that
//! look like them.

use super::scene::{BRIEF, Scene, YOUNG, exactly};
use crate::diagnosis::Verdict::*;
use crate::model::{Activity, Loan, Product, Session, State, Statement, Text, Transaction};

fn in_a_session(loan: &mut Loan, id: i64, sql: &str, is_running: bool) {
    let (product, statement) = (
        Product::Postgresql,
        Statement::read(sql, Product::Postgresql),
    );
    let session = Session {
        product,
        id: Some(id),
        serial: None,
        transaction: Transaction::Open,
        is_running,
        statement,
    };
    (loan.session, loan.peer) = (Some(Box::new(session)), Text::endpoint("db", 5432));
}

/// Thread 0 sleeps in a transaction after `last`. Threads 1 to 3 are running `theirs`, and thread 4
/// waits for the pool.
fn scene(last: &str, theirs: &str) -> Scene {
    let scene = (0..4)
        .fold(Scene::new(5, &[4]), |scene, thread| {
            scene.lends(0, &[thread])
        })
        .waits(4, 0, true);
    let scene = (1..4).fold(scene.does(0, Activity::Sleeping), |scene, thread| {
        scene.reads(thread, 0)
    });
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
    scene
        .with(|scene| scene.pools[0].capacity = Some(9))
        .with(|scene| {
            scene.pools[0].waiters.clear();
            (scene.threads[4].wait, scene.threads[4].activity) = (None, Activity::Idle);
        })
}

#[test]
fn the_statements_say_whether_an_idle_transaction_is_the_cause() {
    assert_eq!(
        behind_a_transaction("select 1 from stock for update").verdict(),
        IdleInTransaction
    );
    assert_eq!(
        behind_a_transaction("insert into audit values (1)").verdict(),
        HoldersStalled
    );
    assert_eq!(
        behind_a_transaction("select n from stock").verdict(),
        HoldersStalled
    );
    assert_eq!(
        scene("update stock set n = 1", "select n from stock").verdict(),
        HolderBlockedOnIo
    );
}

#[test]
fn it_takes_an_open_transaction_on_the_same_server() {
    let change = |change: fn(&mut Loan)| {
        behind_a_transaction("delete from stock")
            .with(|scene| change(&mut scene.pools[0].loans[0]))
            .verdict()
    };
    assert_eq!(
        change(|loan| loan.peer = Text::endpoint("other", 5432)),
        HolderBlockedOnIo
    );
    assert_eq!(
        change(|loan| loan.session.as_mut().unwrap().transaction = Transaction::Failed),
        HolderBlockedOnIo
    );
    assert_eq!(change(|loan| loan.unused = YOUNG), HolderBlockedOnIo);
}

#[test]
fn batches_that_pause_between_statements_are_well_but_one_that_is_parked_for_good_is_not() {
    let batches = with_room(behind_a_transaction("update stock set n = 1"));
    assert_eq!(batches.verdict(), Healthy);
    let parked = batches
        .does(0, Activity::Waiting)
        .with(|scene| scene.threads[0].state = State::Waiting);
    assert_eq!(parked.verdict(), IdleInTransaction);
    assert_eq!(
        parked
            .with(|scene| scene.pools[0].loans[1..]
                .iter_mut()
                .for_each(|it| it.age = BRIEF))
            .verdict(),
        Healthy
    );
}

#[test]
fn every_idle_session_is_named_since_an_earlier_statement_may_have_the_lock() {
    let two_idle = behind_a_transaction("delete from stock")
        .does(1, Activity::Sleeping)
        .with(|scene| {
            in_a_session(
                &mut scene.pools[0].loans[1],
                2,
                "insert into audit values (1)",
                false,
            );
        });
    let first = two_idle.diagnose().findings.remove(0);
    assert_eq!((first.kind, first.loans.len()), (IdleInTransaction, 2));
}

#[test]
fn a_reader_blocks_a_change_to_its_table_and_so_the_readers_behind_that() {
    let migration = scene("select n from stock", "select n from stock").with(|scene| {
        in_a_session(
            &mut scene.pools[0].loans[1],
            2,
            "alter table stock add note text",
            true,
        );
    });
    assert_eq!(migration.verdict(), IdleInTransaction);
}

#[test]
fn a_thread_that_waits_for_its_own_lock_hangs_even_in_a_pool_with_room() {
    let nested = Scene::new(1, &[9])
        .lends(0, &[0])
        .lends(0, &[0])
        .reads(0, 0)
        .with(|scene| {
            in_a_session(
                &mut scene.pools[0].loans[0],
                1,
                "update stock set n = 1",
                false,
            );
            in_a_session(
                &mut scene.pools[0].loans[1],
                2,
                "update stock set n = 2",
                true,
            );
        });
    assert_eq!(nested.verdict(), IdleInTransaction);
}

#[test]
fn an_importer_does_not_block_writers_that_come_and_go() {
    let busy = behind_a_transaction("insert into stock values (1)");
    assert_eq!(
        busy.with(|it| it.pools[0].loans[1..]
            .iter_mut()
            .for_each(|it| it.age = YOUNG))
            .verdict(),
        Saturated
    );
}

#[test]
fn writers_are_only_suspected_to_wait_for_an_import_that_goes_on() {
    for theirs in ["insert into stock values (2)", "update stock set n = 2"] {
        let import = scene("insert into stock values (1)", theirs);
        assert_eq!(import.verdict(), HoldersStalled);
        let parked = import
            .does(0, Activity::Waiting)
            .with(|scene| scene.threads[0].state = State::Waiting);
        assert_eq!(parked.verdict(), IdleInTransaction);
    }
}

#[test]
fn a_batch_that_is_seen_to_work_is_only_suspected() {
    let batch = || behind_a_transaction("update stock set n = 1");
    assert_eq!(batch().does(0, Activity::Working).verdict(), HoldersStalled);
    assert_eq!(
        batch()
            .with(|scene| scene.threads[0].has_run = true)
            .verdict(),
        HoldersStalled
    );
}

#[test]
fn a_transaction_is_not_the_cause_of_waits_that_began_before_it() {
    let waiting_for = |ms| {
        behind_a_transaction("update stock set n = 1").with(|scene| {
            scene.pools[0].loans[0].age = exactly(30_000);
            scene.pools[0].loans[1..]
                .iter_mut()
                .for_each(|loan| loan.unused = exactly(ms));
        })
    };
    assert_eq!(
        [waiting_for(20_000).verdict(), waiting_for(50_000).verdict()],
        [IdleInTransaction, HoldersStalled]
    );
}
