package acme.waits;

import lab.Lab;
import lab.Scenario;
import lab.Truth;

/** A server with room to spare, each of whose requests calls another service. */
public final class Steady implements Scenario {
    private static final int WORKERS = 50;

    @Override
    public void provoke() throws Exception {
        Service service = new Service(Lab.option("server"), "worker", new Calls("url", 20, WORKERS));
        service.send(Lab.flag("loaded") ? WORKERS / 2 : 0, 5);
        Lab.await("requests are answered", () -> !Lab.flag("loaded") || service.done.get() > 200);
        Truth.verdict("healthy");
        Truth.moving();
        Truth.hasNoPool();
    }
}
