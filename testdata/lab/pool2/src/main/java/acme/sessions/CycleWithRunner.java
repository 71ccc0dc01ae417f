package acme.sessions;

import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;
import lab.Work;

/** All four Coffman conditions hold, but one holder is running, and its session will undo the cycle. */
public final class CycleWithRunner implements Scenario {
    private final Sessions orders = new Sessions(2);
    private final Sessions stock = new Sessions(2);
    private final CountDownLatch allHold = new CountDownLatch(4);

    @Override
    public void provoke() {
        Threads.start("order", 2, () -> holding(orders, stock::query));
        Threads.start("restock", () -> holding(stock, orders::query));
        Threads.start("stocktake", () -> holding(stock, Work::compute));
        Truth.awaitWaiters(3);
        Truth.verdict("holders-stalled");
    }

    private void holding(Sessions sessions, Task task) throws Exception {
        Session session = sessions.borrow();
        Lab.meet(allHold);
        task.run();
        sessions.giveBack(session);
    }
}
