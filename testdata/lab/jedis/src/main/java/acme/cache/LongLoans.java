package acme.cache;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import lab.Lab;
import lab.Scenario;
import lab.Threads;
import lab.Truth;
import lab.Work;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;

/** Old loans that are no fault, each in a pool of its own with room to spare. */
public final class LongLoans implements Scenario {
    private final ExecutorService mailer = Executors.newSingleThreadExecutor(Threads.named("mailer"));

    @Override
    public void provoke() {
        hold("subscriber", 2, jedis -> jedis.subscribe(new JedisPubSub() {}, "news"));
        hold("queue-consumer", 3, jedis -> jedis.blpop(0, "jobs"));
        hold("poller", 4, jedis -> Lab.pause(600_000));
        leaveWithQueuedTask(5);
        Truth.verdict("healthy");
    }

    private static void hold(String thread, int capacity, Consumer<Jedis> use) {
        Node node = blameless(capacity);
        Threads.start(thread, () -> {
            Jedis jedis = node.borrow();
            use.accept(jedis);
            node.giveBack(jedis);
        });
        node.ledger.await(1, 0);
    }

    private void leaveWithQueuedTask(int capacity) {
        Node node = blameless(capacity);
        Jedis jedis = node.borrow();
        mailer.execute(Threads.job(Work::compute));
        mailer.execute(Threads.job(() -> {
            node.ledger.tookOver();
            jedis.incr("mails-sent");
            node.giveBack(jedis);
        }));
        node.ledger.letGo();
    }

    private static Node blameless(int capacity) {
        Node node = Node.open("redis", capacity);
        node.ledger.finding("none");
        return node;
    }
}
