package acme.sessions;

import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import lab.Work;

/** A perfect ring of borrowers, except that one has handed its session to a running thread, which will return it. */
public final class HandedOver implements Scenario {
    private final Sessions orders = new Sessions(1);
    private final Sessions stock = new Sessions(1);
    private final CountDownLatch allHold = new CountDownLatch(3);

    @Override
    public void provoke() {
        Threads.start("order", this::order);
        Threads.start("restock", this::restock);
        Truth.awaitWaiters(2);
        Truth.verdict("holders-stalled");
        Truth.ambiguous();
    }

    private void order() throws Exception {
        Session session = orders.borrow();
        orders.ledger.letGo();
        Threads.start("archiver", () -> archive(session));
        Lab.meet(allHold);
        stock.query();
        System.out.println("archived with " + session);
    }

    private void archive(Session session) {
        orders.ledger.tookOver();
        Lab.meet(allHold);
        Work.compute();
        orders.giveBack(session);
    }

    private void restock() throws Exception {
        Session session = stock.borrow();
        Lab.meet(allHold);
        orders.query();
        stock.giveBack(session);
    }
}
