package acme.sessions;

import lab.Scenario;
import lab.Threads;
import lab.Truth;
import lab.Work;

/** A waiter still refers to the session it gave back, so it seems to wait for itself. A running thread has it now. */
public final class StaleReference implements Scenario {
    private final Sessions sessions = new Sessions(1);

    @Override
    public void provoke() {
        Threads.start("billing", this::bill);
        sessions.ledger.await(1, 1);
        Truth.verdict("holders-stalled");
        Truth.ambiguous();
    }

    private void bill() throws Exception {
        Session previous = sessions.borrow();
        sessions.giveBack(previous);
        Threads.start("indexing", this::index);
        sessions.ledger.await(1, 0);
        if (sessions.borrow() != previous) {
            throw new IllegalStateException("a pool of one has a second session");
        }
    }

    private void index() throws Exception {
        Session session = sessions.borrow();
        Work.compute();
        sessions.giveBack(session);
    }
}
