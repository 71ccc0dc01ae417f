package acme.sessions;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import lab.Lab;
import lab.Threads;
import lab.Truth;

/** A circular wait: the holders of each pool ask the next one. A ring of one pool is a nested borrow. */
final class Ring {
    private Ring() {}

    /** Returns once every holder waits, with one latecomer queued behind them on each pool. */
    static void close(List<? extends Lender> pools, int holdersPerPool, int loansEach) {
        int holders = pools.size() * holdersPerPool;
        CountDownLatch allHold = new CountDownLatch(holders);
        for (int worker = 0; worker < holders; worker++) {
            Lender own = pools.get(worker % pools.size());
            Lender next = pools.get((worker + 1) % pools.size());
            Threads.start("transfer-" + (worker + 1), () -> transfer(own, loansEach, allHold, next));
        }
        Truth.awaitWaiters(holders);
        for (int index = 0; index < pools.size(); index++) {
            Lender pool = pools.get(index);
            Threads.start("latecomer-" + (index + 1), () -> pool.giveBack(pool.borrow()));
        }
        Truth.awaitWaiters(holders + pools.size());
    }

    private static void transfer(Lender own, int loans, CountDownLatch allHold, Lender next) throws Exception {
        List<Session> held = new ArrayList<>();
        while (held.size() < loans) {
            held.add(own.borrow());
        }
        Lab.meet(allHold);
        next.giveBack(next.borrow());
        held.forEach(own::giveBack);
    }
}
