package acme.pools.async;

import acme.pools.AsyncPool;
import acme.pools.Counter;
import acme.pools.http.Suffixes;
import java.net.URI;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import lab.Lab;
import org.apache.hc.client5.http.HttpRoute;
import org.apache.hc.client5.http.async.methods.SimpleHttpRequest;
import org.apache.hc.client5.http.async.methods.SimpleHttpResponse;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.async.CloseableHttpAsyncClient;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.client5.http.impl.nio.PoolingAsyncClientConnectionManager;
import org.apache.hc.client5.http.psl.PublicSuffixMatcher;
import org.apache.hc.client5.http.psl.PublicSuffixMatcherLoader;
import org.apache.hc.core5.concurrent.FutureCallback;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.util.Timeout;

/** The asynchronous client of Apache HttpClient 5, with its default, strict pool. */
public final class AsyncHttpClient5 extends AsyncPool {
    private static final Timeout LIMIT = Timeout.ofMilliseconds(HOUR_MILLIS);

    static {
        Suffixes.preset(PublicSuffixMatcherLoader.class, new PublicSuffixMatcher(Collections.emptyList(), null));
    }

    private final HttpRoute route = new HttpRoute(new HttpHost(Lab.HOST, Lab.number("web.port")));
    private final PoolingAsyncClientConnectionManager manager = new PoolingAsyncClientConnectionManager();
    private final CloseableHttpAsyncClient client;

    public AsyncHttpClient5(String name) {
        super(name);
        manager.setDefaultMaxPerRoute(CAPACITY);
        RequestConfig limits = RequestConfig.custom().setConnectionRequestTimeout(LIMIT).setResponseTimeout(LIMIT).build();
        client = HttpAsyncClients.custom().setConnectionManager(manager).setDefaultRequestConfig(limits).build();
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
        manager.lease(name, route, null, LIMIT, null).get();
    }

    private CompletionStage<SimpleHttpResponse> get(String path) {
        URI uri = URI.create("http://" + endpoint("web") + path + "?token=" + Lab.PASSWORD);
        SimpleHttpRequest request = new SimpleHttpRequest("GET", uri);
        request.setHeader("Authorization", "Bearer " + Lab.PASSWORD);
        CompletableFuture<SimpleHttpResponse> answer = new CompletableFuture<>();
        client.execute(request, new FutureCallback<SimpleHttpResponse>() {
            @Override
            public void completed(SimpleHttpResponse response) {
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
    protected int pending() {
        return manager.getStats(route).getPending();
    }
}
