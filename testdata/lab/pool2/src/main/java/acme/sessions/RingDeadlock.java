package acme.sessions;

import java.util.ArrayList;
import java.util.List;
import lab.Lab;
import lab.Scenario;
import lab.Truth;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** A ring of any size. With reclaiming on, the evictor will break it in ten minutes. */
public final class RingDeadlock implements Scenario {
    @Override
    public void provoke() {
        int holders = Lab.number("holders");
        int loansEach = Lab.number("loans-each");
        List<Sessions> pools = new ArrayList<>();
        while (pools.size() < Lab.number("pools")) {
            pools.add(new Sessions(holders * loansEach));
        }
        if (Lab.flag("reclaim")) {
            pools.forEach(sessions -> reclaimAbandoned(sessions.pool));
        }
        Ring.close(pools, holders, loansEach);
        if (Lab.flag("reclaim")) {
            Truth.verdict("timed-deadlock");
        } else {
            Truth.verdict("deadlock");
            Truth.allWaitersStuck();
        }
    }

    private static void reclaimAbandoned(GenericObjectPool<Session> pool) {
        AbandonedConfig abandoned = new AbandonedConfig();
        abandoned.setRemoveAbandonedOnMaintenance(true);
        abandoned.setRemoveAbandonedTimeout(600);
        pool.setAbandonedConfig(abandoned);
        pool.setTimeBetweenEvictionRunsMillis(30_000);
    }
}
