package acme.shop;

import java.util.concurrent.CompletableFuture;
import org.springframework.scheduling.annotation.Async;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Audit {
    private final Products products;

    Audit(Products products) {
        this.products = products;
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public long recordApart() {
        return products.count();
    }

    @Transactional
    public long record() {
        return products.count();
    }

    @Async
    @Transactional
    public CompletableFuture<Long> score() {
        return CompletableFuture.completedFuture(products.count());
    }
}
