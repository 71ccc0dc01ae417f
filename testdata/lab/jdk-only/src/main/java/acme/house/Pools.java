package acme.house;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import lab.Lab;

/** The usual ways to write a pool by hand. */
final class Pools {
    static final int SIZE = 3;

    private Pools() {}

    interface Pool<T> {
        T take() throws InterruptedException;

        void give(T member);
    }

    static final class Link {
        final String password = Lab.PASSWORD;
    }

    static final class Upload {
        long bytesSent;
    }

    static final class Ticket {
        int uses;
    }

    static final class MonitorPool implements Pool<Link> {
        final String poolName = "ledger";
        final String password = Lab.PASSWORD;
        int max = SIZE;
        final Deque<Link> free = new ArrayDeque<>();
        final Set<Link> used = new HashSet<>();

        @Override
        public synchronized Link take() throws InterruptedException {
            while (free.isEmpty() && used.size() >= max) {
                wait();
            }
            Link link = free.isEmpty() ? new Link() : free.pop();
            used.add(link);
            return link;
        }

        @Override
        public synchronized void give(Link link) {
            used.remove(link);
            free.push(link);
            notifyAll();
        }
    }

    static final class QueuePool implements Pool<Upload> {
        final BlockingQueue<Upload> idle = new ArrayBlockingQueue<>(SIZE);

        QueuePool() {
            while (idle.offer(new Upload())) {
                Thread.yield();
            }
        }

        @Override
        public Upload take() throws InterruptedException {
            return idle.take();
        }

        @Override
        public void give(Upload upload) {
            idle.add(upload);
        }
    }

    static final class Slot {
        final Link link = new Link();
        boolean busy;
        long since;
    }

    static final class SlotPool implements Pool<Link> {
        final ReentrantLock lock = new ReentrantLock();
        final Condition returned = lock.newCondition();
        final List<Slot> slots = new ArrayList<>();
        long waitMillis = TimeUnit.HOURS.toMillis(1);

        SlotPool() {
            while (slots.size() < SIZE) {
                slots.add(new Slot());
            }
        }

        @Override
        public Link take() throws InterruptedException {
            lock.lock();
            try {
                while (slots.stream().allMatch(slot -> slot.busy)) {
                    Lab.check(returned.await(waitMillis, TimeUnit.MILLISECONDS), "no slot has come back");
                }
                Slot free = slots.stream().filter(slot -> !slot.busy).findFirst().get();
                free.busy = true;
                free.since = System.currentTimeMillis();
                return free.link;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public void give(Link link) {
            lock.lock();
            try {
                slots.stream().filter(slot -> slot.link == link).forEach(slot -> slot.busy = false);
                returned.signal();
            } finally {
                lock.unlock();
            }
        }
    }

    static final class PermitPool implements Pool<Ticket> {
        final Semaphore permits = new Semaphore(SIZE);
        final Queue<Ticket> spare = new ConcurrentLinkedQueue<>();

        @Override
        public Ticket take() throws InterruptedException {
            permits.acquire();
            Ticket ticket = spare.poll();
            return ticket == null ? new Ticket() : ticket;
        }

        @Override
        public void give(Ticket ticket) {
            spare.add(ticket);
            permits.release();
        }
    }

    static final class PollingPool implements Pool<Link> {
        final Deque<Link> free = new ArrayDeque<>();
        final Map<Integer, Link> lent = new HashMap<>();
        int loans;

        @Override
        public Link take() throws InterruptedException {
            while (true) {
                synchronized (this) {
                    if (lent.size() < SIZE) {
                        lent.put(++loans, free.isEmpty() ? new Link() : free.pop());
                        return lent.get(loans);
                    }
                }
                Thread.sleep(TimeUnit.MINUTES.toMillis(1));
            }
        }

        @Override
        public synchronized void give(Link link) {
            lent.values().remove(link);
            free.push(link);
        }
    }
}
