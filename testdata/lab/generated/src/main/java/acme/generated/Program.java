package acme.generated;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;

/** A service put together from the options. It states no verdict: it reports what then happens to it. */
public final class Program implements Scenario {
    private static final int RESCUE_MILLIS = 22_000;
    private static final int BRIEF_WAIT_MILLIS = 1500;
    private static final int BACK_OFF_MILLIS = 3000;
    private static final int WARM_UP_REQUESTS = 30_000;
    private static final int LARGE_GRAPH_ROWS = 20_000;
    private static final AtomicInteger FAILED = new AtomicInteger();

    private final int capacity = Lab.number("capacity");
    private final int others = Lab.number("others");
    private final String fate = Lab.option("fate");
    private final String variant = Lab.option("variant");
    private final String activity = Lab.option("activity");
    private final Books books = new Books(Lender.open(Lab.option("library"), capacity, waitMillis()));
    private final Holdings holdings = new Holdings(books, variant.equals("few-threads") ? 1 : capacity);
    private final Holdings.Way way = holdings.named(Lab.option("holding"));
    private final ExecutorService workers = Executors.newFixedThreadPool(capacity + others, Threads.named("worker"));
    private final ExecutorService subtasks = Executors.newFixedThreadPool(capacity, Threads.named("subtask"));
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(1, Threads.named("timer"));
    private final ReentrantLock catalogue = new ReentrantLock();
    private volatile CountDownLatch allHold = new CountDownLatch(0);

    public Program() throws Exception {}

    @Override
    public void provoke() throws Exception {
        for (String bystander : Lab.option("bystanders").split(" ")) {
            if (!bystander.isEmpty()) {
                Bystanders.start(bystander);
            }
        }
        books.giveBack(books.borrow());
        if (Lab.flag("warm")) {
            workers.submit(Threads.job(this::warmUp)).get();
        }
        holdings.rows = LARGE_GRAPH_ROWS;
        start();
        Truth.moving();
        Truth.stuckIsDebatable();
        int returnedBefore = books.returned.get();
        books.lulls.set(0);
        Truth.afterwards(() -> observe(returnedBefore));
    }

    /** A request that fails is counted, as a server would log it. */
    static void attempt(Task request) {
        try {
            request.run();
        } catch (Exception failure) {
            FAILED.incrementAndGet();
        }
    }

    private static int waitMillis() {
        switch (Lab.option("wait")) {
            case "endless":
                return -1;
            case "none":
                return 0;
            case "brief":
                return BRIEF_WAIT_MILLIS;
            case "short":
                return RESCUE_MILLIS;
            default:
                return Activities.HOUR_MILLIS;
        }
    }

    private void start() throws Exception {
        int millis = Lab.number("millis");
        switch (fate) {
            case "works":
                keepRequesting(Math.max(1, capacity / 2), millis);
                break;
            case "slow":
                keepRequesting(capacity + others, millis);
                Lab.await("a connection has come back", () -> books.returned.get() > 1);
                break;
            case "leaks":
                leak();
                break;
            case "stalls":
                int stalled = variant.equals("most") ? capacity - 1 : capacity;
                submit(stalled, () -> request(Activities.HOUR_MILLIS, false));
                Lab.await("the holders have their connections", () -> books.lent() == stalled);
                keepRequesting(others, millis);
                break;
            default:
                closeCircle();
        }
        Lab.pause(300);
    }

    private void warmUp() throws Exception {
        boolean nests = fate.equals("deadlocks") || fate.equals("rescued");
        for (int round = 0; round < WARM_UP_REQUESTS; round++) {
            if (nests) {
                nestedRequest();
            }
            request(0, false);
        }
        Lab.pause(1500); // For the compiler's thread.
    }

    private void request(int millis, boolean forgets) throws Exception {
        way.hold(connection -> Activities.run(activity, books.lender, connection, millis), forgets);
    }

    private void nestedRequest() throws Exception {
        way.hold(connection -> needMore(), false);
    }

    private void needMore() throws Exception {
        Activities.meet(allHold);
        if (variant.equals("lock")) {
            catalogue.lock();
            try {
                lookUp();
            } finally {
                catalogue.unlock();
            }
        } else if (variant.equals("future")) {
            subtasks.submit(() -> attempt(this::lookUp)).get();
        } else if (variant.equals("polls")) {
            Future<?> child = subtasks.submit(() -> attempt(this::lookUp));
            while (!child.isDone()) {
                Thread.sleep(50);
            }
        } else if (variant.equals("backs-off")) {
            lookUpUntilItWorks();
        } else {
            lookUp();
        }
    }

    private void lookUpUntilItWorks() throws InterruptedException {
        while (true) {
            try {
                lookUp();
                return;
            } catch (Exception noConnection) {
                Thread.sleep(BACK_OFF_MILLIS);
            }
        }
    }

    private void lookUp() throws Exception {
        books.giveBack(books.borrow());
    }

    private void submit(int count, Task request) {
        for (int number = 0; number < count; number++) {
            workers.execute(Threads.job(() -> attempt(request)));
        }
    }

    /** A request that hands its connection on ends at once, so each client also rests for as long as it works. */
    private void keepRequesting(int clients, int millis) {
        boolean handsOn = Lab.option("holding").matches("task|callback");
        submit(clients, () -> {
            while (!Thread.interrupted()) {
                attempt(() -> request(millis, false));
                Lab.pause(handsOn && fate.equals("works") ? 2 * millis + 50 : 5);
            }
        });
    }

    private void leak() throws Exception {
        ExecutorService leakers =
                variant.equals("idle-workers") ? Executors.newFixedThreadPool(2, Threads.named("export")) : workers;
        allHold = new CountDownLatch(capacity);
        for (int loan = 0; loan < capacity; loan++) {
            if (variant.equals("retries")) {
                submit(1, this::retryAndCloseTheLast);
            } else if (variant.equals("goes-on")) {
                Threads.start("job-" + loan, this::forgetAndGoOn);
            } else {
                leakers.submit(Threads.job(() -> request(0, true))).get();
            }
            Lab.pause(Math.min(Lab.number("millis"), 400));
        }
        Lab.await("the pool is dry", () -> books.lent() == capacity);
        keepRequesting(others, 1);
    }

    private void retryAndCloseTheLast() throws Exception {
        Object connection = null;
        try {
            for (int attempt = 0; attempt < 3; attempt++) {
                connection = books.borrow();
                Activities.meet(allHold);
            }
        } finally {
            books.giveBack(connection);
        }
    }

    private void forgetAndGoOn() throws Exception {
        request(0, true);
        Activities.run(activity, books.lender, null, Activities.HOUR_MILLIS);
    }

    private void closeCircle() {
        allHold = new CountDownLatch(variant.equals("few-threads") ? 2 : capacity + 1);
        for (int number = 0; number < capacity; number++) {
            Future<?> request = workers.submit(Threads.job(() -> attempt(this::nestedRequest)));
            if (variant.equals("cancel")) {
                timer.schedule(() -> request.cancel(true), RESCUE_MILLIS, TimeUnit.MILLISECONDS);
            } else if (variant.equals("time-limiter")) {
                Threads.start("caller-" + number, () -> awaitOrCancel(request));
            }
        }
        Lab.await("the pool is dry", () -> books.lent() == capacity);
        allHold.countDown();
        Lab.await("a holder asks again", () -> books.asking.get() > 0);
        if (variant.equals("reaper")) {
            timer.schedule(Threads.job(holdings::reap), RESCUE_MILLIS, TimeUnit.MILLISECONDS);
        }
        submit(others, () -> request(0, false));
    }

    private static void awaitOrCancel(Future<?> request) throws Exception {
        try {
            request.get(RESCUE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException late) {
            request.cancel(true);
        }
    }

    /** The state just after the dump, and whether connections come back from then on. */
    private Map<String, Object> observe(int returnedBefore) {
        int returned = books.returned.get();
        Map<String, Object> facts = new LinkedHashMap<>();
        facts.put("loan_ages_ms", books.agesInMillis());
        facts.put("waiting", books.asking.get());
        facts.put("lulls", books.lulls.get());
        facts.put("failed", FAILED.get());
        facts.put("returned_before", returned - returnedBefore);
        int patience = fate.equals("rescued") ? 3 * RESCUE_MILLIS : 1000 + 2 * Lab.number("millis");
        for (int waited = 0; waited < patience && books.returned.get() == returned; waited += 100) {
            Lab.pause(100);
        }
        facts.put("returned_after", books.returned.get() - returned);
        return facts;
    }
}
