package acme.pools;

import java.util.Locale;
import lab.Beans;
import lab.Lab;
import lab.Scenario;
import lab.Truth;

/**
 * Independent incidents in one JVM, listed in the option "pools". Each is ADAPTER:SHAPE, such as "jdbc.Hikari:leak",
 * or a scenario of this module, such as "jdbc.HikariRowLock". Only an incident on its own has a verdict.
 */
public final class Incidents implements Scenario {
    @Override
    public void provoke() throws Exception {
        String[] incidents = Lab.option("pools").trim().split("\\s+");
        for (String incident : incidents) {
            String[] parts = incident.split(":");
            if (parts.length == 2) {
                stage(parts[0], parts[1]);
            } else {
                Object scenario = Class.forName("acme.pools." + incident).getConstructor().newInstance();
                Beans.put(incident, (Scenario) scenario).provoke();
            }
        }
        if (incidents.length > 1) {
            Truth.verdict();
        }
        // What only awaits finalization would otherwise swell the dump.
        System.gc();
    }

    private static void stage(String adapter, String shape) throws Exception {
        String library = adapter.substring(adapter.indexOf('.') + 1).toLowerCase(Locale.ROOT);
        Pool pool = Pool.open(adapter, library + "-" + shape);
        String finding = pool instanceof AsyncPool
                ? AsyncShapes.stage(shape, (AsyncPool) pool)
                : Shapes.stage(shape, (BlockingPool<?>) pool);
        pool.ledger().finding(finding);
        if (shape.equals("load")) {
            Truth.verdict("healthy", "saturated");
        } else if (finding.equals("none")) {
            Truth.verdict("healthy");
        } else {
            Truth.verdict(finding);
            if (pool.title() != null) {
                Truth.mentions(pool.title());
            }
        }
    }
}
