package acme.house;

import acme.house.Pools.Pool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Task;
import lab.Threads;
import lab.Truth;

/** Five pools of the application's own, each in another kind of trouble. house-pools.toml describes them. */
public final class HousePools implements Scenario {
    private static final int LATE = 2;
    private static final List<Object> SUBSCRIPTIONS = new ArrayList<>();

    @Override
    public void provoke() throws Exception {
        leak(Beans.put("monitor", new Pools.MonitorPool()), "monitor");
        nest(Beans.put("queue", new Pools.QueuePool()), "queue");
        sleep(Beans.put("slots", new Pools.SlotPool()), "slot");
        leak(Beans.put("permits", new Pools.PermitPool()), "permit");
        subscribe(Beans.put("polling", new Pools.PollingPool()), "polling");
        Truth.hasNoPool();
        Truth.stuckIsDebatable();
        Lab.collectGarbage();
    }

    private static <T> void leak(Pool<T> pool, String name) throws InterruptedException {
        for (int loan = 0; loan < Pools.SIZE; loan++) {
            Threads.start(name + "-leaker", pool::take).join();
        }
        comeLate(pool, name);
    }

    private static <T> void nest(Pool<T> pool, String name) throws InterruptedException {
        CountDownLatch dry = new CountDownLatch(Pools.SIZE);
        Threads.start(name + "-holder", Pools.SIZE, () -> with(pool, () -> {
            Lab.meet(dry);
            with(pool, () -> {});
        }));
        dry.await();
        comeLate(pool, name);
    }

    private static <T> void sleep(Pool<T> pool, String name) throws InterruptedException {
        CountDownLatch dry = new CountDownLatch(Pools.SIZE);
        Threads.start(name + "-holder", Pools.SIZE, () -> with(pool, () -> {
            dry.countDown();
            TimeUnit.HOURS.sleep(1);
        }));
        dry.await();
        comeLate(pool, name);
    }

    private static <T> void subscribe(Pool<T> pool, String name) throws InterruptedException {
        while (SUBSCRIPTIONS.size() < Pools.SIZE) {
            SUBSCRIPTIONS.add(pool.take());
        }
        comeLate(pool, name);
    }

    private static <T> void comeLate(Pool<T> pool, String name) {
        Threads.start(name + "-late", LATE, () -> with(pool, () -> Lab.check(false, "a dry pool has lent")));
    }

    private static <T> void with(Pool<T> pool, Task task) throws Exception {
        T member = pool.take();
        try {
            task.run();
        } finally {
            pool.give(member);
        }
    }
}
