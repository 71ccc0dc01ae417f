package acme.pools.http;

import acme.pools.BlockingPool;
import java.io.IOException;
import lab.Lab;

/** One route of an HTTP client. A response keeps its connection until its body has been read. */
abstract class Route<R> extends BlockingPool<R> {
    static final String AUTHORIZATION = "Bearer " + Lab.PASSWORD;
    static final int ROOMY_TOTAL = 20;

    /** Below the limit of a route, so that only the total can make anyone wait. */
    static final int TIGHT_TOTAL = CAPACITY - 1;

    final int port;
    private final String site;

    Route(String name, String server) {
        super(name);
        port = Lab.number(server + ".port");
        site = "http://" + endpoint(server);
    }

    abstract int total();

    /** Returns once the head of the response is there. */
    abstract R get(String uri) throws IOException;

    @Override
    protected final R borrow() throws IOException {
        return get(site + "/accounts/" + Lab.PASSWORD + "?token=" + Lab.PASSWORD);
    }

    /** The client borrows inside a call that never returns, so the ledger is told beforehand. */
    @Override
    public final void callSilentPeer() throws Exception {
        ledger().got();
        giveBack(get(site + "/slow?token=" + Lab.PASSWORD));
    }

    @Override
    public final int room() {
        return Math.min(CAPACITY, total());
    }
}
