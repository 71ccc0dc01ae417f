package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Counter;
import acme.pools.Peek;
import acme.pools.http.Suffixes;
import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import lab.Lab;
import org.apache.http.HttpHost;
import org.apache.http.HttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.concurrent.FutureCallback;
import org.apache.http.conn.routing.HttpRoute;
import org.apache.http.conn.util.PublicSuffixMatcher;
import org.apache.http.conn.util.PublicSuffixMatcherLoader;
import org.apache.http.impl.nio.client.CloseableHttpAsyncClient;
import org.apache.http.impl.nio.client.HttpAsyncClients;
import org.apache.http.impl.nio.conn.PoolingNHttpClientConnectionManager;
import org.apache.http.impl.nio.reactor.DefaultConnectingIOReactor;

/** Apache HttpAsyncClient 4, whose requests wait without a limit unless told otherwise. */
public final class AsyncHttpClient4 extends AsyncPool {
    static {
        Suffixes.preset(PublicSuffixMatcherLoader.class, new PublicSuffixMatcher(Collections.emptyList(), null));
    }

    private final HttpRoute route = new HttpRoute(new HttpHost(Lab.HOST, Lab.number("web.port")));
    private final PoolingNHttpClientConnectionManager manager;
    private final CloseableHttpAsyncClient client;

    public AsyncHttpClient4(String name) throws IOException {
        super(name);
        manager = new PoolingNHttpClientConnectionManager(new DefaultConnectingIOReactor());
        manager.setDefaultMaxPerRoute(CAPACITY);
        client = HttpAsyncClients.custom().setConnectionManager(manager).build();
        client.start();
        Counter idle = () -> manager.getStats(route).getAvailable();
        track(endpoint("web"), CAPACITY, idle, () -> manager.getStats(route).getLeased());
    }

    @Override
    protected CompletionStage<?> quick() {
        return get("/accounts");
    }

    @Override
    protected void slow() {
        get("/slow");
    }

    /** The client itself always releases, so this leases from its manager. */
    @Override
    protected void leak() throws Exception {
        useOnce();
        manager.requestConnection(route, null, 0, 0, TimeUnit.MILLISECONDS, null).get();
    }

    private CompletionStage<HttpResponse> get(String path) {
        HttpGet request = new HttpGet("http://" + endpoint("web") + path + "?token=" + Lab.PASSWORD);
        request.setHeader("Authorization", "Bearer " + Lab.PASSWORD);
        CompletableFuture<HttpResponse> answer = new CompletableFuture<>();
        client.execute(request, new FutureCallback<HttpResponse>() {
            @Override
            public void completed(HttpResponse response) {
                answer.complete(response);
            }

            @Override
            public void failed(Exception error) {
                answer.completeExceptionally(error);
            }

            @Override
            public void cancelled() {
                answer.cancel(false);
            }
        });
        return answer;
    }

    @Override
    protected int pending() throws Exception {
        // The statistics count only connections that are being opened.
        return Peek.counter(manager, "pool.leasingRequests").read();
    }
}
