package acme.sessions;

import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** No leak: each holder has its session in a wrapper that the JIT has dissolved, so that no dump shows it. */
public final class DissolvedWrapper implements Scenario {
    private final Sessions sessions = new Sessions(2);

    @Override
    public void provoke() throws Exception {
        for (int request = 0; request < 200_000; request++) {
            handle(request % 1000 == 0 ? 1 : 0);
        }
        Threads.start("holder", 2, () -> handle(3_600_000));
        sessions.ledger.await(2, 0);
        Threads.start("waiter", 2, () -> handle(0));
        sessions.ledger.await(2, 2);
        Truth.verdict("holder-sleeping", "holders-stalled");
    }

    private void handle(long millis) throws Exception {
        Lease lease = new Lease(sessions.borrow());
        Thread.sleep(millis);
        sessions.giveBack(lease.session);
    }

    private static final class Lease {
        final Session session;

        Lease(Session session) {
            this.session = session;
        }
    }
}
