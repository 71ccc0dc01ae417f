package acme.growth;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import lab.Beans;
import lab.Task;
import lab.Threads;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** One pool, and threads that are many in another way. */
final class ManyThreads {
    private static final int CAPACITY = 20;
    private static final int FRAMES = 400;

    private ManyThreads() {}

    /** Each thread spells its own number in calls, so that no two stacks are alike. */
    static void deepStacks(int threads) {
        GenericObjectPool<Session> pool = pool(CAPACITY);
        CountDownLatch dry = new CountDownLatch(CAPACITY);
        for (int thread = 0; thread < threads; thread++) {
            int number = thread;
            Threads.start("job-" + number, () -> descend(number, FRAMES, () -> {
                Session first = pool.borrowObject();
                dry.countDown();
                dry.await();
                pool.returnObject(pool.borrowObject());
                pool.returnObject(first);
            }));
        }
    }

    /** The pool's one holder wants the first lock, each owner the next, and the last one the pool. */
    static void chainOfLocks(int length) throws InterruptedException {
        GenericObjectPool<Session> pool = pool(1);
        Lock[] locks = Stream.generate(ReentrantLock::new).limit(length).toArray(Lock[]::new);
        CountDownLatch ready = new CountDownLatch(length + 1);
        Threads.start("holder", () -> {
            Session session = pool.borrowObject();
            ready.countDown();
            ready.await();
            locks[0].lock();
            pool.returnObject(session);
        });
        for (int link = 0; link < length; link++) {
            Lock own = locks[link];
            Task next = link + 1 < length ? locks[link + 1]::lock : pool::borrowObject;
            Thread.ofVirtual().name("link-" + link).start(Threads.job(() -> {
                own.lock();
                ready.countDown();
                ready.await();
                next.run();
            }));
        }
        ready.await();
    }

    private static void descend(int number, int depth, Task work) throws Exception {
        if (depth == 0) {
            work.run();
        } else if ((number >> depth % Short.SIZE & 1) == 0) {
            descend(number, depth - 1, work);
        } else {
            descend(number, depth - 1, work);
        }
    }

    private static GenericObjectPool<Session> pool(int capacity) {
        GenericObjectPool<Session> pool = Beans.put("pool", new GenericObjectPool<>(new Factory()));
        pool.setMaxTotal(capacity);
        return pool;
    }

    private static final class Factory extends BasePooledObjectFactory<Session> {
        @Override
        public Session create() {
            return new Session();
        }

        @Override
        public PooledObject<Session> wrap(Session session) {
            return new DefaultPooledObject<>(session);
        }
    }
}
