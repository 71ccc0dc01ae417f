package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Peek;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import lab.Lab;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Reactor Netty's HTTP client, on its shaded copy of reactor-pool. */
public final class ReactorNetty extends AsyncPool {
    private final HttpClient client;
    private final ConnectionProvider provider;

    public ReactorNetty(String name) {
        super(name);
        provider = ConnectionProvider.builder(name + "-pool")
                .maxConnections(CAPACITY)
                .pendingAcquireMaxCount(100)
                .pendingAcquireTimeout(Duration.ofMillis(HOUR_MILLIS))
                .build();
        client = HttpClient.create(provider)
                .baseUrl("http://" + endpoint("web"))
                .headers(headers -> headers.set("Authorization", "Bearer " + Lab.PASSWORD));
        track(endpoint("web"), CAPACITY, () -> count("idleSize()"), () -> count("acquiredSize()"));
    }

    /** Early versions publish their counts through Micrometer only. */
    private int count(String metric) throws Exception {
        Object pool = ((Map<?, ?>) Peek.at(provider, "channelPools")).values().iterator().next();
        return Peek.counter(pool, "metrics()." + metric).read();
    }

    @Override
    protected CompletionStage<?> quick() {
        return get("/accounts");
    }

    @Override
    protected void slow() {
        get("/slow");
    }

    /** Looks at the status, and neither reads the body nor releases it. */
    @Override
    protected void leak() {
        client.get().uri("/large").responseConnection((response, connection) -> Mono.just(response.status())).blockLast();
    }

    private CompletionStage<String> get(String path) {
        return client.get().uri(path + "?token=" + Lab.PASSWORD).responseContent().aggregate().asString().toFuture();
    }

    @Override
    protected int pending() throws Exception {
        return count("pendingAcquireSize()");
    }
}
