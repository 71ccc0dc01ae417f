package acme.pools.http;

import org.apache.hc.core5.pool.PoolConcurrencyPolicy;

/** Apache HttpClient 5 with its lax pool, which has no total limit. */
public final class LaxHttpClient5 extends HttpClient5 {
    public LaxHttpClient5(String name) {
        super(name, PoolConcurrencyPolicy.LAX);
    }

    @Override
    int total() {
        return Integer.MAX_VALUE;
    }
}
