package acme.sessions;

import lab.Scenario;
import lab.Threads;
import lab.Truth;
import org.apache.commons.pool2.impl.AbandonedConfig;

/** A leak with logAbandoned on and reclaiming off, so each lost session carries the stack that borrowed it. */
public final class TrackedLeak implements Scenario {
    private static final int CAPACITY = 4;

    private final Sessions sessions = new Sessions(CAPACITY);

    @Override
    public void provoke() throws InterruptedException {
        AbandonedConfig tracking = new AbandonedConfig();
        tracking.setLogAbandoned(true);
        sessions.pool.setAbandonedConfig(tracking);
        for (int run = 0; run < CAPACITY; run++) {
            Threads.start("scheduler", () -> new InvoiceExport().exportInvoices()).join();
        }
        Threads.start("request", 3, sessions::query);
        sessions.ledger.await(0, 3);
        Truth.verdict("leak");
        Truth.mentions("InvoiceExport");
        Truth.allWaitersStuck();
    }

    private final class InvoiceExport {
        void exportInvoices() throws Exception {
            sessions.ledger.asking();
            Session session = sessions.pool.borrowObject();
            sessions.ledger.got();
            session.use();
            sessions.ledger.letGo();
        }
    }
}
