package acme.generated;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;

/** Three pools of one member. Each holder sleeps in a loop until it, or its child, has had a second one. */
public final class Pollers implements Scenario {
    private static final int PAUSE_MILLIS = 60_000;

    @Override
    public void provoke() {
        Books ofTask = new Books(new PlainLender(1, -1));
        Books ofLatch = new Books(new PlainLender(1, -1));
        Books ofRetry = new Books(new JdbcLender("hikari", 1, 2000));
        Threads.start("task-parent", () -> pollTask(ofTask));
        Threads.start("latch-parent", () -> pollLatch(ofLatch));
        Threads.awaitIn(Threads.start("retrier", () -> backOff(ofRetry)), "sleep", Thread.State.TIMED_WAITING);
        Lab.await("both children ask", () -> ofTask.asking.get() + ofLatch.asking.get() == 2);
        Truth.moving();
        Truth.verdict("timed-deadlock");
        Truth.stuckIsDebatable();
    }

    private static void pollTask(Books books) throws Exception {
        Object connection = books.borrow();
        CompletableFuture<Void> child = CompletableFuture.runAsync(
                Threads.job(books::borrow), Executors.newSingleThreadExecutor(Threads.named("task-child")));
        while (!child.isDone()) {
            Thread.sleep(PAUSE_MILLIS);
        }
        books.giveBack(connection);
    }

    private static void pollLatch(Books books) throws Exception {
        Object connection = books.borrow();
        CountDownLatch done = new CountDownLatch(1);
        Threads.start("latch-child", () -> {
            books.giveBack(books.borrow());
            done.countDown();
        });
        while (done.getCount() > 0) {
            Thread.sleep(PAUSE_MILLIS);
        }
        books.giveBack(connection);
    }

    private static void backOff(Books books) throws Exception {
        Object connection = books.borrow();
        while (true) {
            try {
                books.giveBack(books.borrow());
                break;
            } catch (Exception noConnection) {
                Thread.sleep(PAUSE_MILLIS);
            }
        }
        books.giveBack(connection);
    }
}
